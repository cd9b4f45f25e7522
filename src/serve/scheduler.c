#include "serve/scheduler.h"

#include <signal.h>

#include "base/error.h"
#include "base/heap.h"
#include "mcp/wait.h"

#define SLICE_NS (2 * NC_MS)

struct nc_scheduler {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    nc_share *ready;
    nc_job *asleep;
    int64_t next_due; /* no sleeper is due before it */
    int64_t floor_ns; /* the most that a chosen share had used */
    bool is_closing;
    size_t thread_count;
    pthread_t threads[];
};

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
    nc_share **least = &scheduler->ready;
    if (!*least) return NULL;
    for (nc_share **link = least; *link; link = &(*link)->next)
        if ((*link)->used_ns <= (*least)->used_ns) least = link;
    nc_share *share = *least;
    nc_job *job = share->first;
    if ((share->first = job->next) == NULL) *least = share->next;
    scheduler->floor_ns = NC_MAX(scheduler->floor_ns, share->used_ns);
    job->is_woken = false;
    return job;
}

/* Lets go of the lock meanwhile. */
static void give_slice(nc_scheduler *scheduler, nc_job *job, int64_t start) {
    pthread_mutex_unlock(&scheduler->lock);
    int64_t wait = job->step(job, SLICE_NS), end = nc_now();
    pthread_mutex_lock(&scheduler->lock);
    job->share->used_ns += end - start;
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

static void *work(void *argument) {
    nc_scheduler *scheduler = argument;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->is_closing || scheduler->ready) {
        int64_t now = nc_now();
        if (now >= scheduler->next_due) rouse_due(scheduler, now);
        nc_job *job = choose(scheduler);
        if (job)
            give_slice(scheduler, job, now);
        else
            nc_cond_wait(&scheduler->has_work, &scheduler->lock, scheduler->next_due);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

/* The threads take no signal but the faults that are a guest's traps. */
static int start_threads(nc_scheduler *scheduler, size_t count) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int problem = 0;
    while (scheduler->thread_count < count &&
           (problem = pthread_create(&scheduler->threads[scheduler->thread_count], NULL, work, scheduler)) == 0)
        scheduler->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return problem;
}

nacre_status nc_scheduler_new(nc_scheduler **out, size_t threads, nacre_error *err) {
    nc_scheduler *scheduler = *out = nc_alloc(NULL, sizeof *scheduler + threads * sizeof(pthread_t));
    if (!scheduler) return nc_out_of_memory(err);
    pthread_mutex_init(&scheduler->lock, NULL);
    nc_cond_init(&scheduler->has_work);
    scheduler->next_due = NC_NEVER;
    int problem = start_threads(scheduler, threads);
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
    pthread_mutex_unlock(&scheduler->lock);
    for (size_t i = 0; i < scheduler->thread_count; i++) pthread_join(scheduler->threads[i], NULL);
    pthread_cond_destroy(&scheduler->has_work);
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
