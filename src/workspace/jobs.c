#include "workspace/jobs.h"

#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"

enum { THREADS = 8, LOOK_MS = 5 };

typedef struct {
    nc_jobs *jobs;
    atomic_size_t next;
    nacre_status status;
    nacre_error err;
} crew;

static _Thread_local const atomic_bool *stopped;
static _Thread_local struct {
    void (*tell)(bool is_waiting, void *user);
    void *user;
    size_t depth;
} waiting;

void nc_on_waiting(void (*tell)(bool is_waiting, void *user), void *user) {
    waiting.tell = tell;
    waiting.user = user;
}

void nc_waiting_begin(void) {
    if (waiting.depth++ == 0 && waiting.tell) waiting.tell(true, waiting.user);
}

void nc_waiting_end(void) {
    if (--waiting.depth == 0 && waiting.tell) waiting.tell(false, waiting.user);
}

bool nc_jobs_are_stopped(void) { return stopped && *stopped; }

static bool do_next(crew *self) {
    nc_jobs *jobs = self->jobs;
    size_t index = self->next++;
    if (index >= jobs->count || jobs->is_over) return false;
    nacre_error err = {0};
    nacre_status status = jobs->run(jobs, index, &err);
    if (status != NACRE_OK && !atomic_exchange(&jobs->is_over, true)) {
        self->status = status;
        self->err = err;
    }
    return true;
}

static void *work(void *self) {
    nc_jobs *jobs = ((crew *)self)->jobs;
    if (jobs->should_stop) stopped = &jobs->is_over;
    while (do_next(self)) continue;
    return NULL;
}

static void watch(crew *self, pthread_t thread) {
    nc_jobs *jobs = self->jobs;
    for (;;) {
        int64_t until = nc_clock_ns(CLOCK_REALTIME) + LOOK_MS * NC_MS;
        if (pthread_timedjoin_np(thread, NULL, &(struct timespec){until / NC_SECOND, until % NC_SECOND}) == 0) return;
        if (jobs->should_stop(jobs->user) && !atomic_exchange(&jobs->is_over, true))
            self->status = nc_fail(&self->err, NACRE_ESTATE, "the run was stopped while it waited for the store");
    }
}

nacre_status nc_jobs_run(nc_jobs *jobs, nacre_error *err) {
    crew self = {jobs};
    pthread_t threads[THREADS];
    size_t started = 0, wanted = NC_MIN(jobs->count, THREADS);
    if (wanted && !jobs->should_stop) wanted--;
    while (started < wanted && nc_thread_start(&threads[started], work, &self)) started++;
    if (jobs->should_stop && wanted && !started) return nc_fail(err, NACRE_ESYSTEM, "cannot start a thread");
    nc_waiting_begin();
    while (!jobs->should_stop && do_next(&self))
        nc_progress_report(jobs->progress, jobs->what, (int64_t)NC_MIN(self.next, jobs->count), (int64_t)jobs->count);
    for (size_t i = 0; i < started; i++)
        if (jobs->should_stop)
            watch(&self, threads[i]);
        else
            pthread_join(threads[i], NULL);
    nc_waiting_end();
    if (self.status != NACRE_OK && err) *err = self.err;
    return self.status;
}

nacre_status nc_jobs_run_one(nacre_status (*run)(nc_jobs *jobs, size_t index, nacre_error *err), void *context,
                             bool (*should_stop)(void *user), void *user, nacre_error *err) {
    return nc_jobs_run(&(nc_jobs){run, context, 1, should_stop, user}, err);
}

bool nc_thread_start(pthread_t *out, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(out, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

uint64_t nc_random_number(void) {
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        number = (uint64_t)nc_clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    return number ? number : 1;
}

void nc_back_off(int attempt, int64_t first_ms, int64_t most_ms, const atomic_bool *cancel) {
    int64_t longest = NC_MIN(first_ms << NC_MIN(attempt, 20), most_ms) * NC_MS;
    int64_t until = nc_now() + longest / 4 + (int64_t)(nc_random_number() % (uint64_t)(longest * 3 / 4));
    for (int64_t left; (left = until - nc_now()) > 0 && !(cancel && *cancel) && !nc_jobs_are_stopped();)
        nanosleep(&(struct timespec){0, NC_MIN(left, LOOK_MS * NC_MS)}, NULL);
}
