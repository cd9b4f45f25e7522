/* System calls about the run itself: its input and result, time, randomness and tools. */
#include <errno.h>
#include <sys/random.h>

#include "base/json.h"
#include "base/utf8.h"
#include "kernel/assets.h"
#include "kernel/journal.h"
#include "kernel/syscall.h"

enum { LONGEST_KIND = 128, LONGEST_MESSAGE = 1 << 14, STEPS_PER_HOST_CALL = 128 };

static int64_t give_commands(nc_kernel *kernel, nc_span out) {
    nc_buf list = nc_buf_make(&kernel->heap, SIZE_MAX);
    for (const nc_guest *const *program = kernel->programs; *program; program++)
        nc_buf_adds(&list, (*program)->commands);
    int64_t size = list.status == NACRE_OK ? nc_syscall_give(kernel, out, nc_buf_str(&list)) : -NC_ENOMEM;
    nc_buf_dispose(&list);
    return size;
}

int64_t nc_sys_startup(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    switch (arg[0].number) {
    case NC_STARTUP_ARGS: return nc_syscall_give(kernel, arg[1].out, nc_buf_str(&process->args));
    case NC_STARTUP_ENV: return nc_syscall_give(kernel, arg[1].out, nc_buf_str(&process->env));
    case NC_STARTUP_SCRIPT: return nc_syscall_give(kernel, arg[1].out, nc_buf_str(&kernel->run.script));
    case NC_STARTUP_COMMANDS: return give_commands(kernel, arg[1].out);
    default: return -NC_EINVAL;
    }
}

int64_t nc_sys_asset(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    nacre_str asset = nc_asset_find(process->guest->assets, arg[0].text);
    /* What several guests need is stored with one of them. */
    bool is_shared = nc_str_starts(arg[0].text, NC_LIT("shared/"));
    for (const nc_guest *const *program = kernel->programs; is_shared && !asset.ptr && *program; program++)
        asset = nc_asset_find((*program)->assets, arg[0].text);
    return asset.ptr ? nc_syscall_give(kernel, arg[1].out, asset) : -NC_ENOENT;
}

static int64_t report_value(nc_run *run, nacre_str json, bool is_returned) {
    nc_json ignored;
    nc_json_reader reader = {.meter = &run->budget.meter};
    nacre_status status = nc_json_parse(&ignored, &reader, json);
    if (status != NACRE_OK) return status == NACRE_EINVAL ? -NC_EINVAL : -NC_ECANCELED;
    nc_buf_dispose(&run->value);
    char *copy = nc_buf_extend(&run->value, json.len);
    if (!copy) return -NC_ENOMEM;
    run->value_is_returned = is_returned;
    return nc_meter_copy(&run->budget.meter, copy, json.ptr, json.len) ? 0 : -NC_ECANCELED;
}

static int64_t report_text(nc_run *run, nc_buf *field, nacre_str text, size_t longest) {
    text = nc_utf8_prefix(text, longest);
    if (!nc_meter_spend(&run->budget.meter, text.len)) return -NC_ECANCELED;
    nc_buf_dispose(field);
    nc_utf8_add_repaired(field, text);
    return field->status == NACRE_OK ? 0 : -NC_ENOMEM;
}

int64_t nc_sys_report(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    nc_run *run = &kernel->run;
    if (process != run->session) return -NC_EPERM;
    switch (arg[0].number) {
    case NC_REPORT_RETURNED: return report_value(run, arg[1].text, true);
    case NC_REPORT_LAST_VALUE: return report_value(run, arg[1].text, false);
    case NC_REPORT_ERROR_KIND:
        run->error_line = (uint32_t)arg[2].number;
        run->error_is_printed = true;
        return report_text(run, &run->error_kind, arg[1].text, LONGEST_KIND);
    case NC_REPORT_ERROR_MESSAGE: return report_text(run, &run->error_message, arg[1].text, LONGEST_MESSAGE);
    default: return -NC_EINVAL;
    }
}

static int64_t read_clock(nc_kernel *kernel, int clock) {
    if (clock == NC_CLOCK_CPU) return nc_budget_cpu_ns(kernel);
    /* The host's uptime is none of its business. */
    return clock == NC_CLOCK_REAL ? nc_clock_ns(CLOCK_REALTIME) : nc_now() - kernel->booted_at;
}

int64_t nc_sys_clock(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    if ((uint64_t)arg[0].number > NC_CLOCK_CPU) return -NC_EINVAL;
    int clock = (int)arg[0].number;
    return nc_door_clock(kernel->run.journal, clock, read_clock(kernel, clock));
}

static int64_t fill_randomly(nc_span out) {
    ssize_t got;
    do got = getrandom(out.ptr, out.len, 0);
    while (got < 0 && errno == EINTR);
    return got < 0 ? -NC_EIO : got;
}

int64_t nc_kernel_random(nc_kernel *kernel, nc_span out) {
    out.len = NC_MIN(out.len, NC_IO_MAX);
    if (!nc_meter_spend(&kernel->run.budget.meter, STEPS_PER_HOST_CALL + out.len)) return -NC_ECANCELED;
    int64_t got = NC_DOOR(kernel->run.journal, (int64_t)out.len, fill_randomly(out));
    if (got > 0) nc_door_bytes(kernel->run.journal, out.ptr, (size_t)got);
    return got;
}

int64_t nc_sys_random(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    return nc_kernel_random(kernel, arg[0].out);
}

static bool poll_descriptors(nc_kernel *kernel, const nc_process *process, nc_span list) {
    bool any = false;
    for (size_t at = 0; at < list.len; at += sizeof(nc_poll_fd)) {
        nc_poll_fd entry;
        memcpy(&entry, list.ptr + at, sizeof entry);
        const nc_descriptor *descriptor = nc_descriptor_get(process, entry.fd);
        nc_file *file = descriptor ? descriptor->file : NULL;
        entry.ready = entry.wanted;
        for (uint32_t way = NC_O_READ; file && file->ops->ready && way <= NC_O_WRITE; way++)
            if ((file->flags & entry.wanted & way) && !file->ops->ready(kernel, file, way)) entry.ready &= ~way;
        memcpy(list.ptr + at, &entry, sizeof entry);
        any |= entry.ready != 0;
    }
    return any;
}

static bool has_ended_child(const nc_kernel *kernel, const nc_process *process) {
    for (const nc_process *child = kernel->run.processes; child; child = child->next)
        if (child->parent == process && child->state == NC_PROCESS_ENDED) return true;
    return false;
}

/* A replay is only here if the call ended. Unless a signal could have ended it, that was for its timeout. */
static bool has_timed_out(nc_kernel *kernel, const nc_process *process) {
    nc_journal *journal = kernel->run.journal;
    bool is_due = kernel->run.budget.now >= process->wake_at;
    if (process->pending_signals) return nc_door_result(journal, 1, is_due) > 0;
    return nc_replays(journal) ? !journal->is_settling : is_due;
}

int64_t nc_sys_poll(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    nc_span list = arg[0].out;
    int64_t timeout = arg[1].number, wanted = arg[2].number;
    if (list.len % sizeof(nc_poll_fd) || list.len / sizeof(nc_poll_fd) > NC_FD_MAX || timeout < -1) return -NC_EINVAL;
    if (!nc_meter_spend(&kernel->run.budget.meter, list.len / 4)) return -NC_ECANCELED;
    int64_t woken = poll_descriptors(kernel, process, list) ? NC_WAKE_FD : 0;
    if ((wanted & NC_WAKE_REPLY) && process->replies) woken |= NC_WAKE_REPLY;
    if ((wanted & NC_WAKE_CHILD) && has_ended_child(kernel, process)) woken |= NC_WAKE_CHILD;
    if (woken || timeout == 0) return woken;
    if (timeout == -1) return NC_BLOCKED;
    /* One short of never, so that a very long sleep is not taken for a deadlock. */
    if (!process->wake_at) process->wake_at = NC_MIN(nc_add_capped(nc_now(), timeout), NC_NEVER - 1);
    return has_timed_out(kernel, process) ? 0 : NC_BLOCKED;
}

int64_t nc_sys_tool_call(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    if (kernel->run.journal && !nc_meter_spend_bytes(&kernel->run.budget.meter, arg[0].text.len + arg[1].text.len))
        return -NC_ECANCELED; /* for their digest */
    if (nc_replays(kernel->run.journal)) return 0;
    return kernel->tools->call(kernel, process->pid, (uint32_t)arg[2].number, arg[0].text, arg[1].text);
}

int64_t nc_sys_tool_reply(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    nc_reply *reply = process->replies;
    if (!reply) return -NC_EAGAIN;
    memcpy(arg[0].out.ptr, &reply->head, sizeof reply->head);
    size_t size = NC_MIN(arg[1].out.len, reply->head.size - reply->taken);
    if (!nc_meter_copy(&kernel->run.budget.meter, arg[1].out.ptr, reply->text + reply->taken, size))
        return -NC_ECANCELED;
    reply->taken += size;
    if (reply->taken == reply->head.size) nc_reply_drop_oldest(kernel, process);
    return (int64_t)size;
}

int64_t nc_sys_tool_query(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_buf answer = nc_buf_make(&kernel->heap, SIZE_MAX);
    nc_journal *journal = kernel->run.journal;
    int64_t result = NC_DOOR(journal, 0, kernel->tools->query(kernel, &answer, (uint64_t)arg[0].number, arg[1].text));
    if (result == 0) nc_door_buffer(journal, &answer);
    if (result == 0 && answer.status != NACRE_OK) result = -NC_ENOMEM;
    if (result == 0) result = nc_syscall_give(kernel, arg[2].out, nc_buf_str(&answer));
    nc_buf_dispose(&answer);
    return result;
}
