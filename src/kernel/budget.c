/* Steps, CPU time and wall time. No timer and no signal is involved: guests and host loops alike count steps down,
 * and the clock is read when a slice of them runs out. */
#include "kernel/kernel.h"

#define FRESH_NS (NC_MS / 10)

/* Returns no less than the CPU time that this thread has had between the two times, and at most FRESH_NS more. The CPU
 * clock takes a system call, so the wall clock stands in for it while the last reading is fresh. */
static int64_t cpu_between(int64_t start, int64_t now) {
    static _Thread_local int64_t reading, read_at;
    if (now - read_at < FRESH_NS) return now - start;
    int64_t before = reading;
    reading = nc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    read_at = now;
    return reading < before ? now - start : NC_MIN(now - start, reading - before); /* It restarts at a fork(). */
}

int64_t nc_budget_cpu_ns(nc_kernel *kernel) {
    nc_budget *budget = &kernel->run.budget;
    int64_t now = nc_now();
    budget->cpu_ns += cpu_between(budget->cpu_counted_to, now);
    budget->cpu_counted_to = now;
    return budget->cpu_ns;
}

int64_t nc_budget_steps(const nc_kernel *kernel) {
    const nc_budget *budget = &kernel->run.budget;
    return budget->steps + (kernel->run.stopping ? 0 : budget->granted - budget->meter.left);
}

void nc_budget_check(nc_kernel *kernel) {
    nc_budget *budget = &kernel->run.budget;
    budget->now = nc_now();
    if (atomic_load_explicit(&kernel->cancelled, memory_order_relaxed)) nc_run_cancel(kernel);
    if (budget->now >= budget->deadline) nc_run_pass_limit(kernel, NC_LIMIT_WALL_MS);
}

/* The CPU clock runs no faster than the wall clock, so that says when to look. */
static void check_cpu(nc_kernel *kernel) {
    nc_budget *budget = &kernel->run.budget;
    int64_t limit = nc_scale_capped(kernel->limits[NC_LIMIT_CPU_MS], NC_MS);
    if (budget->cpu_ns + (budget->now - budget->cpu_counted_to) >= limit && nc_budget_cpu_ns(kernel) >= limit)
        nc_run_pass_limit(kernel, NC_LIMIT_CPU_MS);
}

static void grant_slice(nc_kernel *kernel) {
    nc_budget *budget = &kernel->run.budget;
    budget->steps = nc_budget_steps(kernel);
    budget->granted = budget->meter.left = NC_MIN(NC_SLICE_STEPS, kernel->limits[NC_LIMIT_STEPS] - budget->steps);
    if (budget->granted < 0) nc_run_pass_limit(kernel, NC_LIMIT_STEPS);
}

static bool refill(nc_meter *meter) {
    nc_kernel *kernel = NC_CONTAINER(meter, nc_kernel, run.budget.meter);
    if (!kernel->run.stopping) grant_slice(kernel);
    nc_budget_check(kernel);
    check_cpu(kernel);
    kernel->run.turn_left--;
    return !kernel->run.stopping;
}

void nc_budget_start(nc_kernel *kernel) {
    int64_t now = nc_now();
    kernel->run.budget = (nc_budget){
        .meter.refill = refill,
        .started_at = now,
        .now = now,
        .deadline = nc_add_capped(now, nc_scale_capped(kernel->limits[NC_LIMIT_WALL_MS], NC_MS)),
    };
    grant_slice(kernel);
}

void nc_budget_enter(nc_kernel *kernel) {
    nc_budget *budget = &kernel->run.budget;
    budget->now = budget->cpu_counted_to = nc_now();
    cpu_between(budget->now, budget->now); /* so that what the thread did before is left out */
    check_cpu(kernel);
}

void nc_budget_leave(nc_kernel *kernel) { nc_budget_cpu_ns(kernel); }
