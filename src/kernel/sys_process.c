/* System calls that start, signal and wait for processes. */
#include "kernel/syscall.h"

enum { STEPS_PER_PROCESS = 4096 };

int64_t nc_sys_exit(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    nc_process_end(kernel, process, arg[0].number & 0xFF);
    return 0;
}

int64_t nc_sys_getpid(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)kernel, (void)arg;
    return process->pid;
}

static int64_t error_of(nc_kernel *kernel, nacre_status status, const nacre_error *err) {
    if (status == NACRE_OK) return 0;
    if (status == NACRE_ESYSTEM) nc_run_fail(kernel, "out_of_memory", nacre_cstr(err->message));
    return status == NACRE_ENOMEM ? -NC_ENOMEM : -NC_ECANCELED;
}

static int64_t set_strings(nc_kernel *kernel, nc_process *process, nacre_str args, nacre_str env) {
    if (args.len + env.len > NC_ARG_MAX) return -NC_E2BIG;
    if ((args.len && args.ptr[args.len - 1]) || (env.len && env.ptr[env.len - 1])) return -NC_EINVAL;
    if (!nc_meter_spend_bytes(&kernel->run.budget.meter, args.len + env.len)) return -NC_ECANCELED;
    nc_buf_truncate(&process->args, 0);
    nc_buf_truncate(&process->env, 0);
    nc_buf_add(&process->args, args);
    nc_buf_add(&process->env, env);
    return process->args.status == NACRE_OK && process->env.status == NACRE_OK ? 0 : -NC_ENOMEM;
}

static bool has_command(const nc_guest *program, const char *name, size_t size) {
    for (const char *at = program->commands; (at = strstr(at, name)) != NULL; at++)
        if ((at == program->commands || at[-1] == ' ') && at[size] == ' ') return true;
    return false;
}

const nc_guest *nc_kernel_find_program(const nc_kernel *kernel, nacre_str name) {
    char text[NC_NAME_MAX + 1];
    if (name.len == 0 || name.len > NC_NAME_MAX || nc_str_has(name, ' ') || nc_str_has(name, 0)) return NULL;
    *(char *)mempcpy(text, name.ptr, name.len) = 0;
    for (const nc_guest *const *program = kernel->programs; *program; program++)
        if (has_command(*program, text, name.len)) return *program;
    return NULL;
}

static int64_t start_program(nc_kernel *kernel, nc_process *process) {
    nacre_error err;
    if (!nc_meter_spend(&kernel->run.budget.meter, STEPS_PER_PROCESS)) return -NC_ECANCELED;
    nacre_status status = nc_vm_new(&process->vm, process->guest, &kernel->heap, &err);
    if (status == NACRE_OK) status = nc_vm_call(process->vm, NC_ENTRY_MAIN, 0, 0, &err);
    return error_of(kernel, status, &err);
}

static int64_t inherit_descriptors(nc_kernel *kernel, nc_process *child, uint32_t excluded) {
    const nc_process *parent = child->parent;
    for (size_t fd = 0; fd < parent->descriptor_count; fd++) {
        nc_descriptor descriptor = parent->descriptors[fd];
        if (!descriptor.file || (descriptor.flags & excluded)) continue;
        if (nc_descriptor_set(kernel, child, (int64_t)fd, descriptor) < 0) return -NC_ENOMEM;
    }
    return 0;
}

static int64_t map_descriptors(nc_kernel *kernel, nc_process *child, nacre_str map) {
    if (map.len == 0) return inherit_descriptors(kernel, child, NC_O_CLOEXEC);
    if (map.len % sizeof(int32_t) || map.len / sizeof(int32_t) > NC_FD_MAX) return -NC_EINVAL;
    for (size_t fd = 0; fd < map.len / sizeof(int32_t); fd++) {
        int32_t source;
        memcpy(&source, map.ptr + fd * sizeof source, sizeof source);
        if (source == -1) continue;
        const nc_descriptor *descriptor = nc_descriptor_get(child->parent, source);
        if (!descriptor) return -NC_EBADF;
        if (nc_descriptor_set(kernel, child, (int64_t)fd, (nc_descriptor){.file = descriptor->file}) < 0)
            return -NC_ENOMEM;
    }
    return 0;
}

/* Passing the limit ends the run: a fork bomb that merely got an error would spin until its time was up. */
static int64_t new_child(nc_process **out, nc_kernel *kernel, nc_process *parent, const nc_guest *guest) {
    *out = NULL;
    if (!guest) return -NC_ENOENT;
    if ((int64_t)kernel->run.process_count >= kernel->limits[NC_LIMIT_PROCESSES]) {
        nc_run_pass_limit(kernel, NC_LIMIT_PROCESSES);
        return -NC_ECANCELED;
    }
    *out = nc_process_new(kernel, parent, guest);
    return *out ? 0 : -NC_ENOMEM;
}

static int64_t admit_unless(int64_t problem, nc_kernel *kernel, nc_process *child) {
    if (problem) {
        nc_process_free(kernel, child);
        return problem;
    }
    nc_process_admit(kernel, child);
    return child->pid;
}

int64_t nc_sys_spawn(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    nc_process *child;
    int64_t problem = new_child(&child, kernel, process, nc_kernel_find_program(kernel, arg[0].text));
    if (!problem) problem = set_strings(kernel, child, arg[1].text, arg[2].text);
    if (!problem) problem = map_descriptors(kernel, child, arg[3].text);
    if (!problem) problem = start_program(kernel, child);
    return admit_unless(problem, kernel, child);
}

static int64_t start_copy(nc_kernel *kernel, nc_process *child, uint32_t a, uint32_t b) {
    nacre_error err;
    nc_meter *meter = &kernel->run.budget.meter;
    if (!nc_meter_spend(meter, STEPS_PER_PROCESS)) return -NC_ECANCELED;
    nacre_status status = nc_vm_fork(&child->vm, child->parent->vm, meter, &err);
    if (status == NACRE_OK) status = nc_vm_call(child->vm, NC_ENTRY_FORK, a, b, &err);
    return error_of(kernel, status, &err);
}

int64_t nc_sys_fork(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    nc_process *child;
    int64_t problem = new_child(&child, kernel, process, process->guest);
    if (!problem) problem = inherit_descriptors(kernel, child, 0);
    if (!problem) problem = start_copy(kernel, child, (uint32_t)arg[0].number, (uint32_t)arg[1].number);
    return admit_unless(problem, kernel, child);
}

int64_t nc_sys_exec(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    const nc_guest *guest = nc_kernel_find_program(kernel, arg[0].text);
    if (!guest) return -NC_ENOENT;
    if (process == kernel->run.session) return -NC_EPERM;
    int64_t problem = set_strings(kernel, process, arg[1].text, arg[2].text);
    if (problem) return problem;
    nc_vm_free(process->vm);
    process->vm = NULL;
    process->call = NULL;
    process->guest = guest;
    process->caught_signals = process->pending_signals = 0;
    for (size_t fd = 0; fd < process->descriptor_count; fd++)
        if (process->descriptors[fd].flags & NC_O_CLOEXEC) nc_descriptor_close(kernel, &process->descriptors[fd]);
    problem = start_program(kernel, process);
    if (problem == -NC_ENOMEM) nc_run_out_of_memory(kernel);
    if (problem) nc_process_end(kernel, process, NC_SIGKILL << 8);
    return 0;
}

int64_t nc_sys_wait(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    bool has_child = false;
    for (nc_process *child = kernel->run.processes; child; child = child->next) {
        if (child->parent != process || (arg[0].number != -1 && arg[0].number != child->pid)) continue;
        has_child = true;
        if (child->state != NC_PROCESS_ENDED) continue;
        child->parent = NULL;
        return (int64_t)child->pid << 16 | child->status;
    }
    if (!has_child) return -NC_ECHILD;
    return arg[1].number & NC_O_NONBLOCK ? 0 : NC_BLOCKED;
}

/* A child comes after its parent in the list, so one pass finds a whole tree. It is marked before any of it is
 * signalled, because a process that ends lets go of its children. */
static void signal_tree(nc_kernel *kernel, nc_process *root, int signal) {
    for (nc_process *process = kernel->run.processes; process; process = process->next)
        process->marked = process == root || (process->parent && process->parent->marked);
    for (nc_process *process = root; process; process = process->next)
        if (process->marked) nc_process_signal(kernel, process, signal);
}

int64_t nc_sys_kill(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_process *target = nc_process_find(kernel, arg[0].number);
    if ((uint64_t)arg[1].number >= NC_SIGNAL_COUNT || (arg[2].number & ~(int64_t)NC_KILL_TREE)) return -NC_EINVAL;
    if (!target || target->state == NC_PROCESS_ENDED) return -NC_ESRCH;
    if (arg[1].number) (arg[2].number ? signal_tree : nc_process_signal)(kernel, target, (int)arg[1].number);
    return 0;
}

int64_t nc_sys_signal(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)kernel;
    int64_t signal = arg[0].number, action = arg[1].number;
    if (signal <= 0 || signal >= NC_SIGNAL_COUNT || signal == NC_SIGKILL || (uint64_t)action > NC_SIGNAL_CATCH)
        return -NC_EINVAL;
    uint32_t bit = 1U << signal;
    int before = NC_SIGNAL_DEFAULT;
    if (process->caught_signals & bit) before = NC_SIGNAL_CATCH;
    if (process->ignored_signals & bit) before = NC_SIGNAL_IGNORE;
    process->caught_signals = (process->caught_signals & ~bit) | (action == NC_SIGNAL_CATCH ? bit : 0);
    process->ignored_signals = (process->ignored_signals & ~bit) | (action == NC_SIGNAL_IGNORE ? bit : 0);
    process->pending_signals &= process->caught_signals;
    return before;
}

int64_t nc_sys_take_signals(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)kernel, (void)arg;
    uint32_t pending = process->pending_signals;
    process->pending_signals = 0;
    return pending;
}
