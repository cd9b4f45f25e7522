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
    while (!jobs->should_stop && do_next(&self))
        nc_progress_report(jobs->progress, jobs->what, (int64_t)NC_MIN(self.next, jobs->count), (int64_t)jobs->count);
    for (size_t i = 0; i < started; i++)
        if (jobs->should_stop)
            watch(&self, threads[i]);
        else
            pthread_join(threads[i], NULL);
    if (self.status != NACRE_OK && err) *err = self.err;
    return self.status;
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
    for (int64_t left; (left = until - nc_now()) > 0 && !(cancel && *cancel);)
        nanosleep(&(struct timespec){0, NC_MIN(left, LOOK_MS * NC_MS)}, NULL);
}
