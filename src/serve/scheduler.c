#include "serve/scheduler.h"

#include <signal.h>

#include "base/error.h"
#include "base/heap.h"
#include "mcp/wait.h"
#include "workspace/jobs.h"

#define SLICE_NS (2 * NC_MS)
/* After which a thread that is not needed ends. */
#define SPARE_NS (10 * NC_SECOND)

/* Saving and loading compute as well as wait, so a tenant may not do that on any number of threads. */
enum { MOST_WAITING_OF_A_SHARE = 16 };

struct nc_scheduler {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_ended;
    nc_share *ready;
    nc_job *asleep;
    int64_t next_due; /* no sleeper is due before it */
    int64_t floor_ns; /* the most that a chosen share had used */
    bool is_closing;
    size_t seats; /* how many may compute at once */
    size_t threads, computing, waiting;
};

typedef struct {
    nc_scheduler *scheduler;
    nc_share *share;           /* of the job that it is doing */
    int64_t waited_ns;         /* in this slice */
    int64_t began, cpu_before; /* of the wait */
} worker;

static void make_ready(nc_scheduler *scheduler, nc_job *job) {
    nc_share *share = job->share;
    job->next = NULL;
    if (share->first) {
        share->last->next = job;
    } else {
        /* Time spent idle is not saved up. */
        share->used_ns = NC_MAX(share->used_ns, scheduler->floor_ns);
        share->first = job;
        share->next = scheduler->ready;
        scheduler->ready = share;
    }
    share->last = job;
}

static void put_to_sleep(nc_scheduler *scheduler, nc_job *job, int64_t due) {
    job->is_asleep = true;
    job->due = due;
    job->link = &scheduler->asleep;
    if ((job->next = scheduler->asleep) != NULL) job->next->link = &job->next;
    scheduler->asleep = job;
    if (due >= scheduler->next_due) return;
    scheduler->next_due = due;
    pthread_cond_signal(&scheduler->has_work);
}

static void rouse(nc_scheduler *scheduler, nc_job *job) {
    job->is_asleep = false;
    if ((*job->link = job->next) != NULL) job->next->link = job->link;
    make_ready(scheduler, job);
    pthread_cond_signal(&scheduler->has_work);
}

static void rouse_due(nc_scheduler *scheduler, int64_t now) {
    scheduler->next_due = NC_NEVER;
    for (nc_job *job = scheduler->asleep, *next; job; job = next) {
        next = job->next;
        if (job->due <= now)
            rouse(scheduler, job);
        else
            scheduler->next_due = NC_MIN(scheduler->next_due, job->due);
    }
}

static nc_job *choose(nc_scheduler *scheduler) {
    nc_share **least = NULL;
    for (nc_share **link = &scheduler->ready; *link; link = &(*link)->next)
        if ((*link)->waiting < MOST_WAITING_OF_A_SHARE && (!least || (*link)->used_ns <= (*least)->used_ns))
            least = link;
    if (!least) return NULL;
    nc_share *share = *least;
    nc_job *job = share->first;
    if ((share->first = job->next) == NULL) *least = share->next;
    scheduler->floor_ns = NC_MAX(scheduler->floor_ns, share->used_ns);
    job->is_woken = false;
    return job;
}

/* Lets go of the lock meanwhile. */
static void give_slice(worker *self, nc_job *job, int64_t start) {
    nc_scheduler *scheduler = self->scheduler;
    scheduler->computing++;
    self->share = job->share;
    self->waited_ns = 0;
    pthread_mutex_unlock(&scheduler->lock);
    int64_t wait = job->step(job, SLICE_NS), end = nc_now();
    pthread_mutex_lock(&scheduler->lock);
    scheduler->computing--;
    job->share->used_ns += end - start - self->waited_ns;
    if (wait < 0) {
        pthread_mutex_unlock(&scheduler->lock);
        job->on_done(job);
        pthread_mutex_lock(&scheduler->lock);
    } else if (wait == 0 || job->is_woken) {
        make_ready(scheduler, job);
    } else {
        put_to_sleep(scheduler, job, nc_add_capped(end, wait));
    }
}

static int start_thread(nc_scheduler *scheduler);

/* The share pays for the time that the thread computes meanwhile, and not for the rest. */
static void on_waiting(bool is_waiting, void *user) {
    worker *self = user;
    nc_scheduler *scheduler = self->scheduler;
    int64_t now = nc_now(), cpu = nc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!is_waiting) self->waited_ns += NC_MAX((now - self->began) - (cpu - self->cpu_before), 0);
    self->began = now;
    self->cpu_before = cpu;
    size_t change = is_waiting ? 1 : (size_t)-1;
    pthread_mutex_lock(&scheduler->lock);
    self->share->waiting += change;
    scheduler->waiting += change;
    scheduler->computing -= change;
    if (scheduler->threads - scheduler->waiting < scheduler->seats) start_thread(scheduler);
    if (scheduler->ready || scheduler->asleep) pthread_cond_signal(&scheduler->has_work);
    pthread_mutex_unlock(&scheduler->lock);
}

static void *work(void *argument) {
    nc_scheduler *scheduler = argument;
    worker self = {scheduler};
    nc_on_waiting(on_waiting, &self);
    pthread_mutex_lock(&scheduler->lock);
    for (int64_t spare_at = 0; !scheduler->is_closing || scheduler->ready;) {
        int64_t now = nc_now();
        if (now >= scheduler->next_due) rouse_due(scheduler, now);
        nc_job *job = scheduler->computing < scheduler->seats ? choose(scheduler) : NULL;
        bool is_spare = scheduler->threads - scheduler->waiting > scheduler->seats;
        if (job || !spare_at) spare_at = now + SPARE_NS;
        if (job)
            give_slice(&self, job, now);
        else if (is_spare && now >= spare_at)
            break;
        else
            nc_cond_wait(&scheduler->has_work, &scheduler->lock,
                         is_spare ? NC_MIN(scheduler->next_due, spare_at) : scheduler->next_due);
    }
    scheduler->threads--;
    pthread_cond_broadcast(&scheduler->has_work); /* It may have been the one that knew when to wake. */
    pthread_cond_signal(&scheduler->has_ended);
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

/* Under the lock. The threads take no signal but the faults that are a guest's traps. */
static int start_thread(nc_scheduler *scheduler) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    int problem = pthread_create(&thread, NULL, work, scheduler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (problem == 0) pthread_detach(thread);
    scheduler->threads += problem == 0;
    return problem;
}

nacre_status nc_scheduler_new(nc_scheduler **out, size_t threads, nacre_error *err) {
    nc_scheduler *scheduler = *out = nc_alloc(NULL, sizeof *scheduler);
    if (!scheduler) return nc_out_of_memory(err);
    pthread_mutex_init(&scheduler->lock, NULL);
    nc_cond_init(&scheduler->has_work);
    nc_cond_init(&scheduler->has_ended);
    scheduler->next_due = NC_NEVER;
    scheduler->seats = threads;
    int problem = 0;
    pthread_mutex_lock(&scheduler->lock);
    while (problem == 0 && scheduler->threads < threads) problem = start_thread(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    if (problem == 0) return NACRE_OK;
    nc_scheduler_free(scheduler);
    *out = NULL;
    return nc_fail(err, NACRE_ESYSTEM, "cannot start %zu threads: %s", threads, strerror(problem));
}

void nc_scheduler_free(nc_scheduler *scheduler) {
    if (!scheduler) return;
    pthread_mutex_lock(&scheduler->lock);
    scheduler->is_closing = true;
    pthread_cond_broadcast(&scheduler->has_work);
    while (scheduler->threads) pthread_cond_wait(&scheduler->has_ended, &scheduler->lock);
    pthread_mutex_unlock(&scheduler->lock);
    pthread_cond_destroy(&scheduler->has_work);
    pthread_cond_destroy(&scheduler->has_ended);
    pthread_mutex_destroy(&scheduler->lock);
    nc_free(NULL, scheduler);
}

void nc_scheduler_add(nc_scheduler *scheduler, nc_job *job) {
    pthread_mutex_lock(&scheduler->lock);
    make_ready(scheduler, job);
    pthread_mutex_unlock(&scheduler->lock);
    pthread_cond_signal(&scheduler->has_work);
}

void nc_scheduler_wake(nc_scheduler *scheduler, nc_job *job) {
    pthread_mutex_lock(&scheduler->lock);
    job->is_woken = true;
    if (job->is_asleep) rouse(scheduler, job);
    pthread_mutex_unlock(&scheduler->lock);
}
