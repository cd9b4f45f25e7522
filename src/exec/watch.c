/* A job ends when its process does, not when its pipes close: something that it left running may hold them open. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/utf8.h"
#include "exec/folder.h"
#include "exec/job.h"

enum { PIDFD_OPEN = 434, TICK_MS = 10, BLOCK = 1 << 16, COMPLAINT_SHOWN = 300, SIGNAL_BASE = 128 };
enum { OUTPUT, COMPLAINT, EXIT, WATCHED };
/* A provider gets this long to start the program, as by fetching an image. Measuring takes a tenth of the time. */
enum { START_MS = 600000, MEASURE_SHARE = 10 };

typedef struct {
    nc_exec_job *job;
    struct pollfd watched[WATCHED];
    int64_t deadline, next_check, next_measure;
} watcher;

static nacre_status start(watcher *self, nacre_error *err) {
    nc_exec_job *job = self->job;
    int streams[] = {openat(job->folder, "stdin", O_RDONLY | O_CLOEXEC), -1, -1};
    for (int which = OUTPUT, ends[2]; which <= COMPLAINT && pipe2(ends, O_CLOEXEC) == 0; which++) {
        self->watched[which].fd = ends[0];
        streams[which + 1] = ends[1];
    }
    nc_program program = {job->argv.items, job->env.items, job->path};
    nacre_status status = streams[0] < 0 || streams[2] < 0
                              ? nc_fail(err, NACRE_ESYSTEM, "cannot start the program: %s", strerror(errno))
                              : nc_program_start(&job->pid, &program, streams, err);
    for (size_t i = 0; i < NC_COUNT(streams); i++)
        if (streams[i] >= 0) close(streams[i]);
    if (status == NACRE_OK) self->watched[EXIT].fd = (int)syscall(PIDFD_OPEN, job->pid, 0);
    return status;
}

static void notice_start(watcher *self) {
    nc_exec_job *job = self->job;
    nc_buf *text = &job->result->output[COMPLAINT];
    const nacre_str mark = NC_LIT(NC_EXEC_STARTED);
    const char *found = text->len ? memmem(text->ptr, text->len, mark.ptr, mark.len) : NULL;
    if (!found) return;
    nacre_str rest = nc_str_from(nc_buf_str(text), (size_t)(found - text->ptr) + mark.len);
    memmove(text->ptr, rest.ptr, rest.len);
    nc_buf_truncate(text, rest.len);
    job->has_started = true;
    if (job->settings->provider->conclude) return;
    self->deadline = nc_add_capped(nc_now(), nc_scale_capped(job->settings->timeout_ms, NC_MS));
}

static ssize_t read_block(watcher *self, int which) {
    char block[BLOCK];
    ssize_t got = read(self->watched[which].fd, block, sizeof block);
    if (got <= 0) {
        close(self->watched[which].fd);
        self->watched[which].fd = -1;
        return got;
    }
    nc_buf_add(&self->job->result->output[which], (nacre_str){block, (size_t)got});
    if (which == COMPLAINT && !self->job->has_started) notice_start(self);
    return got;
}

/* Takes what the pipe holds now, and no more. */
static void drain(watcher *self, int which) {
    int left = 0;
    if (self->watched[which].fd < 0 || ioctl(self->watched[which].fd, FIONREAD, &left) != 0) return;
    for (ssize_t got; left > 0 && (got = read_block(self, which)) > 0;) left -= (int)got;
}

static nacre_status check_output(const nc_exec_job *job, nacre_error *err) {
    const nc_buf *output = job->result->output;
    if (output[OUTPUT].status || output[COMPLAINT].status) return nc_out_of_memory(err);
    uint64_t most = (uint64_t)job->settings->output_bytes + (job->has_started ? 0 : BLOCK);
    if (output[OUTPUT].len + output[COMPLAINT].len <= most) return NACRE_OK;
    return nc_fail(err, NACRE_ELIMIT,
                   "the program wrote more than %" PRId64 " bytes (output_bytes); have it write a file",
                   job->settings->output_bytes);
}

nacre_status nc_exec_fail_timeout(const nc_exec_job *job, nacre_error *err) {
    return nc_fail(err, NACRE_ELIMIT, "the program did not end within %" PRId64 " ms (timeout_ms)",
                   job->settings->timeout_ms);
}

static nacre_status check(watcher *self, nacre_error *err) {
    nc_exec_job *job = self->job;
    const nc_exec_request *request = job->request;
    const nc_exec_provider *provider = job->settings->provider;
    int64_t now = nc_now();
    if ((request->worker && *request->worker->closing) ||
        (request->is_cancelled && request->is_cancelled(request->user)))
        return nc_fail(err, NACRE_ESTATE, "the program was stopped");
    if (now >= self->deadline && job->has_started) return nc_exec_fail_timeout(job, err);
    if (now >= self->deadline) return nc_fail(err, NACRE_ESYSTEM, "the provider %s does not answer", provider->name);
    nacre_status status = check_output(job, err);
    if (status != NACRE_OK || !job->has_started || provider->conclude || now < self->next_check) return status;
    self->next_check = now + TICK_MS * NC_MS;
    if (provider->check) status = provider->check(job, err);
    if (status != NACRE_OK || now < self->next_measure || job->settings->read_only) return status;
    status = nc_exec_folder_measure(job->workspace, request->most, err);
    self->next_measure = now + (nc_now() - now) * MEASURE_SHARE;
    return status;
}

/* It stays unreaped, so that the number of its process group cannot be given to another. */
static bool has_exited(nc_exec_job *job) {
    siginfo_t info = {0};
    return job->has_exited = waitid(P_PID, (id_t)job->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

bool nc_exec_await(nc_exec_job *job, int64_t timeout_ms) {
    for (int64_t deadline = nc_now() + timeout_ms * NC_MS; !has_exited(job) && nc_now() < deadline;) poll(NULL, 0, 1);
    return job->has_exited;
}

static nacre_status follow(watcher *self, nacre_error *err) {
    nacre_status status = NACRE_OK;
    while (!has_exited(self->job) && (status = check(self, err)) == NACRE_OK) {
        if (poll(self->watched, WATCHED, TICK_MS) <= 0) continue;
        for (int which = OUTPUT; which <= COMPLAINT; which++)
            if (self->watched[which].revents) read_block(self, which);
    }
    return status;
}

/* Returns false if the exit status is lost. */
static bool finish(watcher *self) {
    nc_exec_job *job = self->job;
    if (job->settings->provider->stop) job->settings->provider->stop(job);
    kill(-job->pid, SIGKILL);
    if (job->request->worker) job->request->worker->process_group = 0;
    int status = 0;
    bool is_reaped = waitpid(job->pid, &status, 0) > 0;
    job->result->exit_code = WIFSIGNALED(status) ? SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    drain(self, OUTPUT);
    drain(self, COMPLAINT);
    return is_reaped;
}

nacre_status nc_exec_watch(nc_exec_job *job, nacre_error *err) {
    int64_t start_ms = nc_add_capped(START_MS, job->settings->provider->conclude ? job->settings->timeout_ms : 0);
    watcher self = {
        job, {{-1, POLLIN}, {-1, POLLIN}, {-1, POLLIN}}, nc_add_capped(nc_now(), nc_scale_capped(start_ms, NC_MS))};
    nacre_status status = job->argv.lacks_memory || job->env.lacks_memory ? nc_out_of_memory(err) : start(&self, err);
    if (status == NACRE_OK) {
        if (job->request->worker) job->request->worker->process_group = job->pid;
        status = follow(&self, err);
        if (!finish(&self) && status == NACRE_OK)
            status = nc_fail(err, NACRE_ESYSTEM, "the exit status is lost, because the host ignores SIGCHLD");
        if (status == NACRE_OK) status = check_output(job, err);
    }
    for (int which = 0; which < WATCHED; which++)
        if (self.watched[which].fd >= 0) close(self.watched[which].fd);
    return status;
}

nacre_str nc_exec_complaint(const nc_buf *said) {
    nacre_str text = nc_buf_str(said);
    while (text.len && (unsigned char)text.ptr[text.len - 1] <= ' ') text.len--;
    if (text.len > COMPLAINT_SHOWN) text = nc_str_from(text, text.len - COMPLAINT_SHOWN);
    while (text.len && nc_utf8_continues(text.ptr[0])) text = nc_str_from(text, 1);
    return text;
}
