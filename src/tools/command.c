/* A call ends when the program does, not when its pipes close: something that it left running may hold them open. */
#include "tools/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/utf8.h"
#include "tools/exposure.h"

enum { PIDFD_OPEN = 434, CANCEL_CHECK_MS = 10, BLOCK = 1 << 16, COMPLAINT_SHOWN = 4096 };
/* Room for the largest secret under any escapes, so that the cut that is shown falls in text that was scrubbed. */
enum { COMPLAINT_KEPT = 1 << 20 };
enum { OUTPUT, COMPLAINT, EXIT, WATCHED };

typedef struct {
    nacre_call *call;
    pid_t pid;
    struct pollfd watched[WATCHED];
    nc_buf output;
    nc_buf complaint; /* the end of its standard error */
    bool was_stopped;
} command;

/* A file in memory, not a pipe: then a program that reads late, or never, can neither block us nor break the pipe. */
static int open_arguments(nacre_str args) {
    int fd = memfd_create("arguments", MFD_CLOEXEC);
    bool ok = fd >= 0;
    for (size_t done = 0; ok && done <= args.len;) {
        nacre_str left = done < args.len ? nc_str_from(args, done) : NC_LIT("\n");
        ssize_t written = pwrite(fd, left.ptr, left.len, (off_t)done);
        ok = written > 0;
        done += (size_t)written;
    }
    if (!ok && fd >= 0) close(fd);
    return ok ? fd : -1;
}

/* Returns the end to write to, or -1. */
static int open_pipe(struct pollfd *reader) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return -1;
    reader->fd = ends[0];
    return ends[1];
}

static nacre_status start(command *self, const nc_program *program, nacre_error *err) {
    int streams[] = {open_arguments(nacre_call_args(self->call)), open_pipe(&self->watched[OUTPUT]),
                     open_pipe(&self->watched[COMPLAINT])};
    nacre_status status = streams[0] < 0 || streams[1] < 0 || streams[2] < 0
                              ? nc_fail(err, NACRE_ESYSTEM, "%s", strerror(errno))
                              : nc_program_start(&self->pid, program, streams, err);
    for (size_t i = 0; i < NC_COUNT(streams); i++)
        if (streams[i] >= 0) close(streams[i]);
    /* Without this, on an old kernel, the exit is noticed at the next check for a cancel. */
    if (status == NACRE_OK) self->watched[EXIT].fd = (int)syscall(PIDFD_OPEN, self->pid, 0);
    return status;
}

static void stop_watching(struct pollfd *watched) {
    if (watched->fd >= 0) close(watched->fd);
    watched->fd = -1;
}

static void keep_tail(nc_buf *text, size_t size) {
    if (text->len <= size) return;
    memmove(text->ptr, text->ptr + text->len - size, size);
    nc_buf_truncate(text, size);
}

/* The pipe must be ready. */
static ssize_t read_block(command *self, int which) {
    char block[BLOCK];
    ssize_t got = read(self->watched[which].fd, block, sizeof block);
    if (got <= 0) stop_watching(&self->watched[which]);
    if (got > 0) nc_buf_add(which == OUTPUT ? &self->output : &self->complaint, (nacre_str){block, (size_t)got});
    if (self->complaint.len / 2 > COMPLAINT_KEPT) keep_tail(&self->complaint, COMPLAINT_KEPT);
    return got;
}

static bool is_too_large(const command *self) {
    return self->output.len > (uint64_t)nacre_call_result_limit(self->call);
}

/* Leaves it unreaped, so that the number of its process group cannot be given to another. */
static bool has_exited(const command *self) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)self->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static void watch(command *self, const nc_worker *worker) {
    while (!has_exited(self) && !is_too_large(self) && self->output.status == NACRE_OK) {
        self->was_stopped = *worker->closing || nacre_call_cancelled(self->call);
        if (self->was_stopped) return;
        if (poll(self->watched, WATCHED, CANCEL_CHECK_MS) <= 0) continue;
        for (int which = OUTPUT; which <= COMPLAINT; which++)
            if (self->watched[which].revents) read_block(self, which);
    }
}

/* Takes what the pipe holds now, and no more: a process that has left the group could write for ever. */
static void drain(command *self, int which) {
    int left = 0;
    if (self->watched[which].fd < 0 || ioctl(self->watched[which].fd, FIONREAD, &left) != 0) return;
    for (ssize_t got; left > 0 && (got = read_block(self, which)) > 0;) left -= (int)got;
}

/* Returns its wait status, or -1. */
static int finish(command *self, nc_worker *worker) {
    int status;
    kill(-self->pid, SIGKILL);
    worker->process_group = 0;
    if (waitpid(self->pid, &status, 0) < 0) status = -1;
    drain(self, OUTPUT);
    drain(self, COMPLAINT);
    return status;
}

static void fail(command *self, const nacre_host *host, const char *what) {
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    nc_buf *text = nc_exposure_replace(&clean, host, nc_buf_str(&self->complaint)) ? &clean : &self->complaint;
    bool is_cut = text->len > COMPLAINT_SHOWN;
    keep_tail(text, COMPLAINT_SHOWN);
    nacre_str complaint = nc_buf_str(text);
    while (complaint.len && (unsigned char)complaint.ptr[complaint.len - 1] <= ' ') complaint.len--;
    while (is_cut && complaint.len && nc_utf8_continues(complaint.ptr[0])) complaint = nc_str_from(complaint, 1);
    nc_buf message = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&message, "%s %s%s%s", nacre_call_tool(self->call).ptr, what, complaint.len ? ": " : "",
                is_cut ? "..." : "");
    nc_buf_add(&message, complaint);
    nacre_call_fail(self->call, nc_buf_str(&message));
    nc_buf_dispose(&message);
    nc_buf_dispose(&clean);
}

/* Returns false if nothing went wrong. */
static bool explain_failure(nacre_error *why, const command *self, int status) {
    if (self->was_stopped)
        nc_error_set(why, "was stopped; it may still have had its effect");
    else if (self->output.status != NACRE_OK)
        nc_error_set(why, "wrote more than the host has memory for");
    else if (status < 0)
        nc_error_set(why, "ended, but its exit status is lost, because the host ignores SIGCHLD or reaps every child");
    else if (WIFSIGNALED(status))
        nc_error_set(why, "was killed by signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status))
        nc_error_set(why, "exited with status %d", WEXITSTATUS(status));
    else if (self->output.len == 0)
        nc_error_set(why, "exited with status 0, but wrote nothing, which is not JSON (for no result, write null)");
    else
        return false;
    return true;
}

void nc_command_call(nc_worker *worker, nacre_call *call) {
    const nc_host_tool *tool = nacre_call_user(call);
    nc_buf empty = nc_buf_make(NULL, SIZE_MAX);
    command self = {call, .watched = {{-1, POLLIN}, {-1, POLLIN}, {-1, POLLIN}}, empty, empty};
    nacre_error why;
    bool failed = start(&self, &tool->program, &why) != NACRE_OK;
    if (failed) {
        nc_error_set(&why, "did not start: %s", why.message);
    } else {
        worker->process_group = self.pid;
        watch(&self, worker);
        int status = finish(&self, worker);
        failed = !is_too_large(&self) && explain_failure(&why, &self, status);
    }
    for (int which = 0; which < WATCHED; which++) stop_watching(&self.watched[which]);
    if (failed)
        fail(&self, tool->host, why.message);
    else
        nacre_call_return(call, nc_buf_str(&self.output)); /* which refuses what is too large or is not JSON */
    nc_buf_dispose(&self.output);
    nc_buf_dispose(&self.complaint);
}
