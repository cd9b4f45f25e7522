#include "tools/workers.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/heap.h"
#include "tools/parties.h"

#define STOPPED "the tool was stopped before it began"

enum { THREAD_STACK = 1 << 20, MOST_FOR_EACH_FREE = 3, CALL_BYTES = 512, SPARE_BYTES = 1 << 20 };

typedef struct job {
    struct job *next;
    nc_work_fn *work;
    nacre_call *call;
} job;

/* It is listed while it has calls, waiting or under way. */
typedef struct party {
    struct party *next;
    const void *name;
    job *first, *last;
    size_t running;
    uint64_t served_at; /* by the pool's count */
    int64_t allowance;  /* the bytes that may be queued before cancelled calls are looked for */
} party;

static _Thread_local const void *acting_for;

typedef struct {
    nc_worker worker;
    nc_pool *pool;
    pthread_t id;
} thread;

struct nc_pool {
    pid_t owner;
    nc_pool *inherited; /* from before a fork(): its threads, lock and calls are the parent's */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool closing;
    party *parties;
    uint64_t served;
    size_t unfinished, running, thread_count;
    thread threads[NC_WORKERS_MAX];
};

void nc_workers_act_for(const void *name) { acting_for = name; }

/* A call cannot be put aside once it has begun, so some workers are always kept for those who have none. */
static party *choose(const nc_pool *pool) {
    party *choice = NULL;
    for (party *each = pool->parties; each; each = each->next) {
        bool has_enough =
            each->name && !pool->closing && each->running >= MOST_FOR_EACH_FREE * (NC_WORKERS_MAX - pool->running);
        if (each->first && !has_enough &&
            (!choice || (each->running != choice->running ? each->running < choice->running
                                                          : each->served_at < choice->served_at)))
            choice = each;
    }
    return choice;
}

/* Returns NULL once the pool is closing and no job is left. */
static job *take_job(party **owner, nc_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    while ((*owner = choose(pool)) == NULL && !pool->closing) pthread_cond_wait(&pool->changed, &pool->lock);
    job *next = *owner ? (*owner)->first : NULL;
    if (next) {
        (*owner)->first = next->next;
        (*owner)->running++;
        (*owner)->served_at = ++pool->served;
        pool->running++;
        if (choose(pool)) pthread_cond_signal(&pool->changed);
    }
    pthread_mutex_unlock(&pool->lock);
    return next;
}

static void end_job(nc_pool *pool, party *owner) {
    pthread_mutex_lock(&pool->lock);
    pool->unfinished--;
    pool->running--;
    if (--owner->running == 0 && !owner->first) {
        party **link = &pool->parties;
        while (*link != owner) link = &(*link)->next;
        *link = owner->next;
        nc_free(NULL, owner);
    }
    pthread_mutex_unlock(&pool->lock);
}

static void *serve(void *argument) {
    thread *self = argument;
    nc_pool *pool = self->pool;
    party *owner;
    for (job *next; (next = take_job(&owner, pool)) != NULL;) {
        if (pool->closing || nacre_call_cancelled(next->call))
            nacre_call_fail(next->call, NC_LIT(STOPPED));
        else
            next->work(&self->worker, next->call);
        nc_free(NULL, next);
        end_job(pool, owner);
    }
    return NULL;
}

static void add_thread(nc_pool *pool) {
    thread *added = &pool->threads[pool->thread_count];
    added->pool = pool;
    added->worker.closing = &pool->closing;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return;
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&added->id, &attributes, serve, added) == 0) pool->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

static nc_pool *own_pool(nc_workers *workers) {
    nc_pool *current = workers->pool;
    if (current && current->owner == getpid()) return current;
    nc_pool *made = nc_alloc(NULL, sizeof *made);
    if (!made) return NULL;
    *made = (nc_pool){getpid(), current, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    if (atomic_compare_exchange_strong(&workers->pool, &current, made)) return made;
    nc_free(NULL, made);
    return current;
}

static party *find_party(nc_pool *pool) {
    party *found = pool->parties;
    while (found && found->name != acting_for) found = found->next;
    if (found || (found = nc_alloc(NULL, sizeof *found)) == NULL) return found;
    *found = (party){pool->parties, acting_for};
    return pool->parties = found;
}

static int64_t weight_of(const job *queued) { return CALL_BYTES + (int64_t)nacre_call_args(queued->call).len; }

/* A cancelled call counts against no sandbox's memory, so it must not wait for a worker to free it. The queue is gone
 * through each time that it has doubled. Returns the jobs that were taken out. */
static job *weed(nc_pool *pool, party *owner) {
    job *cancelled = NULL;
    owner->allowance = SPARE_BYTES;
    for (job **link = &owner->first, *each; (each = *link) != NULL;) {
        if (nacre_call_cancelled(each->call)) {
            *link = each->next;
            each->next = cancelled;
            cancelled = each;
            pool->unfinished--;
        } else {
            owner->allowance += weight_of(each);
            owner->last = each;
            link = &each->next;
        }
    }
    return cancelled;
}

static void drop_jobs(job *first) {
    for (job *next; first; first = next) {
        next = first->next;
        nacre_call_fail(first->call, NC_LIT(STOPPED));
        nc_free(NULL, first);
    }
}

static bool enqueue(nc_pool *pool, job *added) {
    pthread_mutex_lock(&pool->lock);
    if (pool->unfinished >= pool->thread_count && pool->thread_count < NC_WORKERS_MAX) add_thread(pool);
    party *owner = pool->thread_count > 0 ? find_party(pool) : NULL;
    job *cancelled = owner && (owner->allowance -= weight_of(added)) < 0 ? weed(pool, owner) : NULL;
    if (owner) {
        *(owner->first ? &owner->last->next : &owner->first) = added;
        owner->last = added;
        pool->unfinished++;
        pthread_cond_signal(&pool->changed);
    }
    pthread_mutex_unlock(&pool->lock);
    drop_jobs(cancelled);
    return owner != NULL;
}

void nc_workers_submit(nc_workers *workers, nc_work_fn *work, nacre_call *call) {
    nc_pool *pool = own_pool(workers);
    job *added = pool ? nc_alloc(NULL, sizeof *added) : NULL;
    if (added) *added = (job){.work = work, .call = call};
    if (added && enqueue(pool, added)) return;
    nc_free(NULL, added);
    nacre_call_fail(call, NC_LIT("the tool did not begin: the host is out of memory or threads"));
}

void nc_workers_stop(nc_workers *workers) {
    nc_pool *pool = workers->pool;
    if (!pool || pool->owner != getpid() || pool->closing) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++) pthread_join(pool->threads[i].id, NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
}

void nc_workers_dispose(nc_workers *workers) {
    nc_workers_stop(workers);
    nc_pool *pool = workers->pool;
    workers->pool = NULL;
    for (nc_pool *next; pool; pool = next) {
        next = pool->inherited;
        nc_free(NULL, pool);
    }
}

void nc_workers_kill(nc_workers *workers) {
    nc_pool *pool = workers->pool;
    for (size_t i = 0; pool && pool->owner == getpid() && i < NC_WORKERS_MAX; i++) {
        int group = pool->threads[i].worker.process_group;
        if (group) kill(-group, SIGKILL);
    }
}
