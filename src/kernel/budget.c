/* Steps, CPU time and wall time. No timer and no signal is involved: guests and host loops alike count steps down,
 * and the clock is read when a slice of them runs out. */
#include "kernel/kernel.h"

static void read_cpu(nc_budget *budget) {
    int64_t reading = nc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    budget->cpu_ns += reading - budget->cpu_read;
    budget->cpu_read = reading;
    budget->cpu_read_at = budget->now;
}

int64_t nc_budget_cpu_ns(nc_kernel *kernel) {
    read_cpu(&kernel->run.budget);
    return kernel->run.budget.cpu_ns;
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

/* The CPU clock takes a system call. It runs no faster than the wall clock, so that says when to look. */
static void check_cpu(nc_kernel *kernel) {
    nc_budget *budget = &kernel->run.budget;
    int64_t limit = nc_scale_capped(kernel->limits[NC_LIMIT_CPU_MS], NC_MS);
    if (budget->cpu_ns + (budget->now - budget->cpu_read_at) >= limit && nc_budget_cpu_ns(kernel) >= limit)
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
    budget->cpu_read = nc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    budget->cpu_read_at = budget->now;
    check_cpu(kernel);
}

void nc_budget_leave(nc_kernel *kernel) { read_cpu(&kernel->run.budget); }
