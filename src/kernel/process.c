#include "base/error.h"
#include "kernel/fs/fs.h"
#include "kernel/journal.h"

enum { DEFAULT_UMASK = 022 };

nc_process *nc_process_new(nc_kernel *kernel, nc_process *parent, const nc_guest *guest) {
    nc_process *process = nc_alloc(&kernel->heap, sizeof *process);
    if (!process) return NULL;
    process->parent = parent;
    process->guest = guest;
    process->state = NC_PROCESS_IDLE;
    process->args = process->env = nc_buf_make(&kernel->heap, SIZE_MAX);
    process->folder = parent ? nc_node_hold(parent->folder) : NULL;
    process->umask = parent ? parent->umask : DEFAULT_UMASK;
    process->ignored_signals = parent ? parent->ignored_signals : 0;
    return process;
}

nc_process *nc_process_find(nc_kernel *kernel, int64_t pid) {
    nc_process *process = kernel->run.processes;
    while (process && process->pid != pid) process = process->next;
    return process;
}

void nc_process_admit(nc_kernel *kernel, nc_process *process) {
    nc_process **link = &kernel->run.processes;
    while (*link) link = &(*link)->next;
    if (!process->pid || nc_process_find(kernel, process->pid)) {
        do kernel->last_pid = kernel->last_pid % INT32_MAX + 1;
        while (nc_process_find(kernel, kernel->last_pid));
        process->pid = kernel->last_pid;
    }
    process->state = NC_PROCESS_READY;
    process->next = NULL;
    *link = process;
    kernel->run.process_count++;
}

static void release_run_state(nc_kernel *kernel, nc_process *process) {
    while (process->replies) nc_reply_drop_oldest(kernel, process);
    nc_buf_dispose(&process->args);
    nc_buf_dispose(&process->env);
    process->caught_signals = process->ignored_signals = process->pending_signals = 0;
    process->wake_at = 0;
    nc_descriptor_close(kernel, &process->opening);
    process->crashed = NULL;
}

static void release(nc_kernel *kernel, nc_process *process) {
    release_run_state(kernel, process);
    for (size_t fd = 0; fd < process->descriptor_count; fd++) nc_descriptor_close(kernel, &process->descriptors[fd]);
    nc_vm_free(process->vm);
    nc_parked_free(process->parked);
    process->vm = NULL;
    process->parked = NULL;
}

void nc_process_free(nc_kernel *kernel, nc_process *process) {
    if (!process) return;
    release(kernel, process);
    nc_node_release(kernel->fs, process->folder);
    nc_free(&kernel->heap, process->descriptors);
    nc_free(&kernel->heap, process);
}

static void leave_run(nc_kernel *kernel, nc_process *process, uint32_t status) {
    nc_run *run = &kernel->run;
    for (nc_process *other = run->processes; other; other = other->next)
        if (other->parent == process) other->parent = NULL;
    process->status = status;
    if (process == run->session) run->exit_code = status >> 8 ? 128 + (int)(status >> 8) : (int)status;
    run->changes++;
}

void nc_process_end(nc_kernel *kernel, nc_process *process, uint32_t status) {
    if (process->state == NC_PROCESS_ENDED || process->state == NC_PROCESS_IDLE) return;
    process->state = NC_PROCESS_ENDED;
    release(kernel, process);
    leave_run(kernel, process, status);
}

void nc_process_retire(nc_kernel *kernel, nc_process *process, uint32_t status) {
    process->state = NC_PROCESS_IDLE;
    release_run_state(kernel, process);
    for (size_t fd = 0; fd < process->descriptor_count; fd++) {
        nc_descriptor *descriptor = &process->descriptors[fd];
        if (descriptor->file && (fd <= NACRE_STDERR || !descriptor->file->ops->seek))
            nc_descriptor_close(kernel, descriptor);
    }
    leave_run(kernel, process, status);
}

int64_t nc_process_crash(nc_kernel *kernel, nc_process *process, const char *reason) {
    nacre_error line;
    nc_error_set(&line, "%s crashed: %s\n", process->guest->name, reason);
    nacre_str text = nacre_cstr(line.message);
    const nc_descriptor *error = nc_descriptor_get(process, NACRE_STDERR);
    if (process == kernel->run.session)
        nc_run_fail(kernel, "crash", (nacre_str){text.ptr, text.len - 1});
    else if (error && (error->file->flags & NC_O_WRITE) &&
             error->file->ops->write(kernel, error->file, text, -1) == NC_NEEDS_HOST) {
        process->crashed = reason;
        return NC_NEEDS_HOST;
    }
    nc_process_end(kernel, process, NC_SIGSEGV << 8);
    return -NC_EINVAL;
}

void nc_process_reap(nc_kernel *kernel) {
    nc_run *run = &kernel->run;
    for (nc_process **link = &run->processes, *process; (process = *link) != NULL;) {
        if (process->state != NC_PROCESS_IDLE && (process->state != NC_PROCESS_ENDED || process->parent)) {
            link = &process->next;
            continue;
        }
        *link = process->next;
        run->process_count--;
        if (run->current == process) {
            run->current = process->next;
            run->turn_left = NC_SLICES_PER_TURN;
        }
        if (process != run->session) nc_process_free(kernel, process);
    }
}

void nc_process_signal(nc_kernel *kernel, nc_process *process, int signal) {
    uint32_t bit = 1U << signal;
    if (process->caught_signals & bit)
        process->pending_signals |= bit;
    else if (signal != NC_SIGCHLD && !(process->ignored_signals & bit))
        nc_process_end(kernel, process, (uint32_t)signal << 8);
}

nc_reply *nc_reply_new(nc_tool_code code, nacre_str text) {
    nc_reply *reply = text.len <= UINT32_MAX ? nc_realloc(NULL, NULL, sizeof *reply + text.len) : NULL;
    if (!reply) return NULL;
    *reply = (nc_reply){.head = {.code = code, .size = (uint32_t)text.len}};
    if (text.len) memcpy(reply->text, text.ptr, text.len);
    return reply;
}

void nc_reply_deliver(nc_kernel *kernel, int32_t pid, uint32_t tag, nc_reply *reply) {
    nc_process *process = nc_process_find(kernel, pid);
    bool is_awaited = process && process->state != NC_PROCESS_ENDED && process->state != NC_PROCESS_IDLE;
    if (!is_awaited || !reply || !nc_heap_charge(&kernel->heap, sizeof *reply + reply->head.size)) {
        if (is_awaited) nc_run_out_of_memory(kernel);
        nc_free(NULL, reply);
        return;
    }
    nc_buf *record = nc_journal_add(kernel->run.journal, NC_JOURNAL_REPLY);
    if (record) {
        nc_put_number(record, (uint64_t)pid);
        nc_put_number(record, tag);
        nc_put_number(record, reply->head.code);
        nc_put_text(record, (nacre_str){reply->text, reply->head.size});
    }
    reply->head.tag = tag;
    *(process->replies ? &process->last_reply->next : &process->replies) = reply;
    process->last_reply = reply;
    kernel->run.changes++;
}

void nc_reply_drop_oldest(nc_kernel *kernel, nc_process *process) {
    nc_reply *reply = process->replies;
    process->replies = reply->next;
    nc_heap_refund(&kernel->heap, sizeof *reply + reply->head.size);
    nc_free(NULL, reply);
}
