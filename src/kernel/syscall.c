/* The monitor. This table is the whole list of what a guest can ask for; abi.h says what each call means. */
#include "kernel/syscall.h"

#include "kernel/journal.h"

enum { MAX_ARGS = 4, MAX_PATHS = 2, STEPS_PER_CALL = 32, MOST_DIGESTED = 4096 };

typedef enum {
    UNUSED,
    NUMBER,
    FD,
    IN,
    OUT,
    PATH,     /* copied; not empty, shorter than NC_PATH_MAX and free of NUL */
    OUT_STAT, /* these three must hold their struct */
    OUT_REPLY,
    OUT_FD_PAIR
} arg_kind;

typedef struct {
    nc_syscall_fn *run;
    arg_kind args[MAX_ARGS];
    bool harmless; /* still served while the run is stopping */
} syscall_row;

static const syscall_row table[NC_SYS_COUNT] = {
    [NC_SYS_STARTUP] = {nc_sys_startup, {NUMBER, OUT}},
    [NC_SYS_ASSET] = {nc_sys_asset, {IN, OUT}},
    [NC_SYS_REPORT] = {nc_sys_report, {NUMBER, IN, NUMBER}},
    [NC_SYS_CLOCK] = {nc_sys_clock, {NUMBER}, .harmless = true},
    [NC_SYS_RANDOM] = {nc_sys_random, {OUT}},
    [NC_SYS_POLL] = {nc_sys_poll, {OUT, NUMBER, NUMBER}},

    [NC_SYS_TOOL_CALL] = {nc_sys_tool_call, {IN, IN, NUMBER}},
    [NC_SYS_TOOL_REPLY] = {nc_sys_tool_reply, {OUT_REPLY, OUT}},
    [NC_SYS_TOOL_QUERY] = {nc_sys_tool_query, {NUMBER, IN, OUT}},

    [NC_SYS_READ] = {nc_sys_read, {FD, OUT, NUMBER}},
    [NC_SYS_WRITE] = {nc_sys_write, {FD, IN, NUMBER}},
    [NC_SYS_SEEK] = {nc_sys_seek, {FD, NUMBER, NUMBER}},
    [NC_SYS_CLOSE] = {nc_sys_close, {FD}, .harmless = true},
    [NC_SYS_DUP] = {nc_sys_dup, {FD, NUMBER, NUMBER}, .harmless = true},
    [NC_SYS_FD_FLAGS] = {nc_sys_fd_flags, {FD, NUMBER}, .harmless = true},
    [NC_SYS_PIPE] = {nc_sys_pipe, {OUT_FD_PAIR, NUMBER}},
    [NC_SYS_FSTAT] = {nc_sys_fstat, {FD, OUT_STAT}},
    [NC_SYS_TRUNCATE] = {nc_sys_truncate, {FD, NUMBER}},
    [NC_SYS_READDIR] = {nc_sys_readdir, {FD, OUT}},

    [NC_SYS_OPEN] = {nc_sys_open, {PATH, NUMBER, NUMBER}},
    [NC_SYS_STAT] = {nc_sys_stat, {PATH, NUMBER, OUT_STAT}},
    [NC_SYS_MKDIR] = {nc_sys_mkdir, {PATH, NUMBER}},
    [NC_SYS_REMOVE] = {nc_sys_remove, {PATH, NUMBER}},
    [NC_SYS_RENAME] = {nc_sys_rename, {PATH, PATH}},
    [NC_SYS_LINK] = {nc_sys_link, {PATH, PATH}},
    [NC_SYS_SYMLINK] = {nc_sys_symlink, {PATH, PATH}},
    [NC_SYS_READLINK] = {nc_sys_readlink, {PATH, OUT}},
    [NC_SYS_REALPATH] = {nc_sys_realpath, {PATH, OUT}},
    [NC_SYS_CHMOD] = {nc_sys_chmod, {PATH, NUMBER}},
    [NC_SYS_UTIMES] = {nc_sys_utimes, {PATH, NUMBER, NUMBER, NUMBER}},
    [NC_SYS_CHDIR] = {nc_sys_chdir, {PATH}},
    [NC_SYS_UMASK] = {nc_sys_umask, {NUMBER}},

    [NC_SYS_EXIT] = {nc_sys_exit, {NUMBER}, .harmless = true},
    [NC_SYS_SPAWN] = {nc_sys_spawn, {IN, IN, IN, IN}},
    [NC_SYS_EXEC] = {nc_sys_exec, {IN, IN, IN}},
    [NC_SYS_FORK] = {nc_sys_fork, {NUMBER, NUMBER}},
    [NC_SYS_WAIT] = {nc_sys_wait, {NUMBER, NUMBER}},
    [NC_SYS_KILL] = {nc_sys_kill, {NUMBER, NUMBER, NUMBER}},
    [NC_SYS_GETPID] = {nc_sys_getpid, {UNUSED}, .harmless = true},
    [NC_SYS_SIGNAL] = {nc_sys_signal, {NUMBER, NUMBER}, .harmless = true},
    [NC_SYS_TAKE_SIGNALS] = {nc_sys_take_signals, {UNUSED}},

    [NC_SYS_MKFIFO] = {nc_sys_mkfifo, {PATH, NUMBER}},
    [NC_SYS_LOCK] = {nc_sys_lock, {FD, NUMBER}},
};

static size_t smallest_size(arg_kind kind) {
    switch (kind) {
    case OUT_STAT: return sizeof(nc_stat);
    case OUT_REPLY: return sizeof(nc_reply_head);
    case OUT_FD_PAIR: return 2 * sizeof(int32_t);
    default: return 0;
    }
}

static int64_t copy_path(nacre_str *path, char copy[NC_PATH_MAX]) {
    if (path->len == 0) return -NC_ENOENT;
    if (path->len >= NC_PATH_MAX) return -NC_ENAMETOOLONG;
    memcpy(copy, path->ptr, path->len);
    copy[path->len] = 0;
    path->ptr = copy;
    return nc_str_has(*path, 0) ? -NC_EINVAL : 0;
}

static int64_t decode(nc_arg *out, nc_kernel *kernel, nc_process *process, arg_kind kind, uint64_t raw) {
    out->number = (int64_t)raw;
    if (kind == UNUSED || kind == NUMBER) return 0;
    if (kind == FD) {
        out->descriptor = nc_descriptor_get(process, (int64_t)raw);
        return out->descriptor ? 0 : -NC_EBADF;
    }
    uint32_t size = (uint32_t)(raw >> 32);
    char *bytes = nc_vm_bytes(process->vm, (uint32_t)raw, size);
    if (!bytes || size < smallest_size(kind))
        return nc_process_crash(kernel, process, "a system call was given a bad buffer");
    if (kind == IN || kind == PATH)
        out->text = (nacre_str){bytes, size};
    else
        out->out = (nc_span){bytes, size};
    return 0;
}

bool nc_syscall_is_private(const nc_process *process) {
    if (process->crashed) return false;
    uint32_t number = process->call->number;
    return number == NC_SYS_STARTUP || number == NC_SYS_ASSET || number == NC_SYS_GETPID ||
           (number == NC_SYS_TAKE_SIGNALS && !process->caught_signals);
}

/* Addresses are left out, as they differ from build to build. Only a tool's arguments are read whole. */
static uint64_t digest_of(const nc_exit *call, const nc_arg *args) {
    uint64_t digest = nc_mix_number(0, call->number);
    for (size_t i = 0; i < MAX_ARGS && call->number != NC_SYS_FORK; i++) {
        arg_kind kind = table[call->number].args[i];
        if (kind == NUMBER || kind == FD) digest = nc_mix_number(digest, call->args[i]);
        if (kind != IN && kind != PATH) continue;
        nacre_str text = args[i].text;
        digest = nc_mix_number(digest, text.len);
        if (call->number != NC_SYS_TOOL_CALL) text.len = NC_MIN(text.len, MOST_DIGESTED);
        digest = nc_mix_text(digest, text);
    }
    return digest;
}

int64_t nc_syscall(nc_kernel *kernel, nc_process *process) {
    const nc_exit *call = process->call;
    process->asked = 0;
    if (process->crashed) return nc_process_crash(kernel, process, process->crashed);
    if (call->number >= NC_SYS_COUNT) return nc_process_crash(kernel, process, "unknown system call");
    const syscall_row *row = &table[call->number];
    if (!row->run) return -NC_ENOSYS;
    if (!nc_meter_spend(&kernel->run.budget.meter, STEPS_PER_CALL) && !row->harmless) return -NC_ECANCELED;
    nc_arg args[MAX_ARGS];
    char paths[MAX_PATHS][NC_PATH_MAX];
    for (size_t i = 0, path_count = 0; i < MAX_ARGS; i++) {
        int64_t problem = decode(&args[i], kernel, process, row->args[i], call->args[i]);
        if (!problem && row->args[i] == PATH) problem = copy_path(&args[i].text, paths[path_count++]);
        if (problem) return problem;
    }
    if (kernel->run.journal) process->asked = digest_of(call, args);
    return row->run(kernel, process, args);
}

int64_t nc_syscall_give(nc_kernel *kernel, nc_span out, nacre_str data) {
    bool copied = nc_meter_copy(&kernel->run.budget.meter, out.ptr, data.ptr, NC_MIN(out.len, data.len));
    return copied ? (int64_t)data.len : -NC_ECANCELED;
}
