/* The provider that confines a program in Linux namespaces.
 *
 * Resource limits bind each process, and control groups would need privileges. So the sums are sampled too, from the
 * program's own /proc. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "exec/folder.h"
#include "exec/job.h"
#include "tools/read.h"

#ifdef __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS)
#define REFUSE_IF(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), REFUSE

enum { X32_CALLS = 0x40000000, IO_URING_SETUP = 425, MEMFD_SECRET = 447 };
enum { MIB = 1 << 20, LONGEST_STATUS = 1 << 16, END_MS = 10000 };

/* What namespaces do not confine (key rings, sockets to a hypervisor), memory that no process would be charged for,
 * writing to the first process, which has no limits, and large parts of the kernel that ordinary programs do without.
 */
static const struct sock_filter filter[] = {
    LOAD(arch),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0),
    REFUSE,
    LOAD(nr),
    REFUSE_IF(BPF_JGE, X32_CALLS),
    REFUSE_IF(BPF_JEQ, SYS_keyctl),
    REFUSE_IF(BPF_JEQ, SYS_add_key),
    REFUSE_IF(BPF_JEQ, SYS_request_key),
    REFUSE_IF(BPF_JEQ, SYS_shmget),
    REFUSE_IF(BPF_JEQ, SYS_semget),
    REFUSE_IF(BPF_JEQ, SYS_msgget),
    REFUSE_IF(BPF_JEQ, SYS_memfd_create),
    REFUSE_IF(BPF_JEQ, MEMFD_SECRET),
    REFUSE_IF(BPF_JEQ, SYS_syslog),
    REFUSE_IF(BPF_JEQ, SYS_bpf),
    REFUSE_IF(BPF_JEQ, SYS_perf_event_open),
    REFUSE_IF(BPF_JEQ, SYS_userfaultfd),
    REFUSE_IF(BPF_JEQ, SYS_ptrace),
    REFUSE_IF(BPF_JEQ, SYS_process_vm_writev),
    REFUSE_IF(BPF_JEQ, IO_URING_SETUP),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 1, 0),
    ALLOW,
    LOAD(args),
    REFUSE_IF(BPF_JEQ, AF_VSOCK),
    ALLOW,
};

/* Of /etc, only what says nothing about the host or its users. */
static const char *const system_paths[] = {"/usr",
                                           "/bin",
                                           "/sbin",
                                           "/lib",
                                           "/lib32",
                                           "/lib64",
                                           "/etc/alternatives",
                                           "/etc/ld.so.cache",
                                           "/etc/ssl/certs",
                                           "/etc/pki/tls/certs",
                                           "/etc/pki/ca-trust",
                                           "/etc/fonts",
                                           NULL};
static const char *const network_paths[] = {"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", NULL};

static void show(nc_exec_job *job, const char *option, const char *const *paths) {
    for (; paths && *paths; paths++) NC_EXEC_ADD(&job->argv, option, *paths, *paths);
}

static void add_files(nc_exec_job *job) {
    static const char *const scratch[] = {"/tmp", "/dev/shm"};
    const nc_exec_settings *settings = job->settings;
    nc_exec_words *argv = &job->argv;
    show(job, "--ro-bind-try", system_paths);
    if (settings->network) show(job, "--ro-bind-try", network_paths);
    NC_EXEC_ADD(argv, "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev");
    for (size_t i = 0; i < NC_COUNT(scratch); i++) {
        int64_t size = nc_scale_capped(settings->memory_mb, MIB / (int64_t)NC_COUNT(scratch));
        if (size != NACRE_UNLIMITED) NC_EXEC_ADD(argv, "--size", nc_exec_format(job, "%" PRId64, size));
        NC_EXEC_ADD(argv, "--tmpfs", scratch[i]);
    }
    show(job, "--ro-bind", settings->paths);
    NC_EXEC_ADD(argv, settings->read_only ? "--ro-bind" : "--bind", nc_exec_format(job, "%s/workspace", job->path),
                "/workspace", "--ro-bind", nc_exec_format(job, "%s/start", job->path), "/run/start", "--remount-ro",
                "/dev", "--remount-ro", "/", "--chdir", "/workspace");
}

/* No process can raise its own limit. */
static void add_limit(nc_exec_job *job, const char *option, int resource, int64_t value) {
    struct rlimit own;
    if (value == NACRE_UNLIMITED || (getrlimit(resource, &own) == 0 && own.rlim_max < (rlim_t)value)) return;
    nc_exec_add(&job->argv, nc_exec_format(job, "%s=%" PRId64, option, value));
}

/* They are set inside, where only the program's own processes are counted. The first two leave room for the sampling
 * to notice, and to name the limit. */
static void add_limits(nc_exec_job *job) {
    nc_exec_add(&job->argv, "prlimit");
    add_limit(job, "--nproc", RLIMIT_NPROC, nc_add_capped(job->settings->processes, 2));
    add_limit(job, "--fsize", RLIMIT_FSIZE, nc_add_capped(job->request->most.bytes, 1));
    add_limit(job, "--data", RLIMIT_DATA, nc_scale_capped(job->settings->memory_mb, MIB));
    NC_EXEC_ADD(&job->argv, "--core=0", "--");
}

/* Even with no capabilities root owns the host's devices, and is exempt from the limit on processes. */
static nacre_status leave_root(nc_exec_job *job, nacre_error *err) {
    job->owner = NC_EXEC_NOBODY;
    NC_EXEC_ADD(&job->argv, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--");
    if (fchown(job->folder, 0, NC_EXEC_NOBODY) == 0 && fchmod(job->folder, S_IRWXU | S_IXGRP) == 0) return NACRE_OK;
    return nc_fail(err, NACRE_ESYSTEM, "cannot share %s with the user nobody: %s", job->path, strerror(errno));
}

/* It is in a session of its own already, with no terminal. */
static nacre_status prepare(nc_exec_job *job, nacre_error *err) {
    nc_exec_words *argv = &job->argv;
    NC_EXEC_ADD(&job->env, "PATH=" NC_EXEC_PATH, "HOME=/tmp", "LANG=C.UTF-8");
    NC_EXEC_ADD(argv, "/bin/sh", "-c", "exec \"$@\" 3<filter 4>info", "sh");
    nacre_status status = geteuid() == 0 ? leave_root(job, err) : NACRE_OK;
    if (status == NACRE_OK) status = nc_exec_add_program(job, err);
    NC_EXEC_ADD(argv, "--seccomp", "3", "--info-fd", "4", "--die-with-parent", "--unshare-all", "--unshare-user",
                "--disable-userns", "--cap-drop", "ALL", "--uid", "65534", "--gid", "65534", "--hostname", "nacre");
    if (job->settings->network) nc_exec_add(argv, "--share-net");
    add_files(job);
    add_limits(job);
    NC_EXEC_ADD(argv, "/bin/sh", "/run/start");
    if (status != NACRE_OK) return status;
    return nc_exec_folder_put(job->folder, "filter", (nacre_str){(const char *)filter, sizeof filter}, S_IRUSR, err);
}

/* Returns 0 if the text lacks the label. */
static int64_t number_after(const nc_buf *text, const char *label) {
    const char *found = text->len ? strstr(text->ptr, label) : NULL;
    return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

/* The first process in the namespaces, as the host numbers it, or 0. */
static int64_t find_init(const nc_exec_job *job) {
    nc_buf info = nc_buf_make(NULL, LONGEST_STATUS);
    nc_exec_read(&info, job, "info");
    int64_t pid = number_after(&info, "\"child-pid\":");
    nc_buf_dispose(&info);
    return pid;
}

/* Once its first thread has ended, a process's memory shows only in the status of the others. */
static void read_status(nc_buf *out, const char *processes, long pid) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%ld/status", processes, pid);
    nc_read_file(out, path, NULL);
    if (!out->len || strstr(out->ptr, "\nRssAnon:")) return;
    int start = snprintf(path, sizeof path, "%s/%ld/task/", processes, pid);
    DIR *threads = opendir(path);
    for (const struct dirent *item; threads && (item = readdir(threads)) != NULL;) {
        nc_buf status = nc_buf_make(NULL, LONGEST_STATUS);
        (void)snprintf(path + start, sizeof path - (size_t)start, "%s/status", item->d_name);
        if (item->d_name[0] != '.') nc_read_file(&status, path, NULL);
        bool has_memory = status.len && strstr(status.ptr, "\nRssAnon:");
        nc_buf_dispose(has_memory ? out : &status);
        if (!has_memory) continue;
        *out = status;
        break;
    }
    if (threads) closedir(threads);
}

static nacre_status check(nc_exec_job *job, nacre_error *err) {
    const nc_exec_settings *settings = job->settings;
    char path[48];
    (void)snprintf(path, sizeof path, "/proc/%" PRId64 "/root/proc", find_init(job));
    DIR *processes = opendir(path);
    if (!processes && (errno == ENOENT || nc_exec_await(job, END_MS / 100))) return NACRE_OK;
    if (!processes) return nc_fail(err, NACRE_ESYSTEM, "cannot watch the program's processes: %s", strerror(errno));
    int64_t threads = 0, memory_kb = 0;
    nc_buf status = nc_buf_make(NULL, LONGEST_STATUS);
    for (const struct dirent *item; threads <= settings->processes && (item = readdir(processes)) != NULL;) {
        long pid = strtol(item->d_name, NULL, 10);
        if (pid <= 1) continue;
        read_status(&status, path, pid);
        threads += number_after(&status, "\nThreads:");
        memory_kb += number_after(&status, "\nRssAnon:") + number_after(&status, "\nRssShmem:") +
                     number_after(&status, "\nVmSwap:");
        nc_buf_dispose(&status);
    }
    closedir(processes);
    if (threads > settings->processes)
        return nc_fail(err, NACRE_ELIMIT, "the program had more than %" PRId64 " processes and threads (processes)",
                       settings->processes);
    if (memory_kb / 1024 < settings->memory_mb) return NACRE_OK;
    return nc_fail(err, NACRE_ELIMIT, "the program used more than %" PRId64 " MiB (memory_mb)", settings->memory_mb);
}

/* The first process has been killed with its group. It becomes a zombie only once all the others are gone. */
static nacre_status clean_up(nc_exec_job *job, nacre_error *err) {
    const char *path = nc_exec_format(job, "/proc/%" PRId64 "/status", find_init(job));
    for (int64_t deadline = nc_now() + END_MS * NC_MS; nc_now() < deadline; poll(NULL, 0, 1)) {
        nc_buf status = nc_buf_make(NULL, LONGEST_STATUS);
        nc_read_file(&status, path, NULL);
        bool lives = status.len && !strstr(status.ptr, "\nState:\tZ");
        nc_buf_dispose(&status);
        if (!lives) return NACRE_OK;
    }
    return nc_fail(err, NACRE_ESYSTEM, "the program's processes were killed, but have not ended");
}

const nc_exec_provider nc_exec_bubblewrap = {
    "bubblewrap", "bwrap", NC_EXEC_ISOLATES | NC_EXEC_ON_HOST | NC_EXEC_HAS_PATHS,
    prepare,      check,   .clean_up = clean_up};
