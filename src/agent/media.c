/* Tools that read documents and media. The parsers are native programs and their input is hostile, so they run under
 * bubblewrap, with no file of the user's. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "agent/box.h"
#include "agent/model/model.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "exec/tool.h"
#include "net/address.h"

enum { LARGEST_TEXT = 16 << 20, MOST_FILES = 1000, LONGEST_COMPLAINT = 300, DOWNLOAD_MS = 300000 };
enum { NOT_FOUND = 127, CHECK_US = 1000, LARGEST_DOWNLOAD = 64 << 20 };

typedef struct {
    nc_exec_settings settings;
    nc_exec_request request;
    nc_exec_result result;
    nacre_status status;
    nacre_error problem;
    atomic_bool is_cancelled, is_done;
} program;

static bool is_cancelled(void *self) { return ((program *)self)->is_cancelled; }

static void *run_program(void *user) {
    program *self = user;
    self->status = nc_exec_run(&self->result, &self->settings, &self->request, &self->problem);
    self->is_done = true;
    return NULL;
}

/* On a thread of its own, so that this one still takes signals and shows that the turn is alive. */
static void await_program(program *self, nc_box *box) {
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&thread, NULL, run_program, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        self->status = nc_fail(&self->problem, NACRE_ESYSTEM, "cannot start a thread: %s", strerror(failure));
        return;
    }
    for (; !self->is_done; usleep(CHECK_US))
        if (nc_agent_is_stopped(box->agent) || nc_now() >= box->deadline) self->is_cancelled = true;
    pthread_join(thread, NULL);
}

/* Of the user's "exec" section it takes only where programs are, never a weaker provider or the network. */
static nacre_status run_confined(program *self, nc_box *box, nc_arena *arena, nacre_error *err) {
    const nc_exec_tool *configured = box->agent->host->exec;
    const char *name = self->request.argv[0];
    if (!configured) return nc_fail(err, NACRE_ECONFIG, "this needs %s, but the configuration turns exec off", name);
    if (configured->settings.provider == &nc_exec_bubblewrap) {
        self->settings.program = configured->settings.program;
        self->settings.paths = configured->settings.paths;
        self->settings.env = configured->settings.env;
    }
    self->request.files = &(nc_exec_tree){0};
    self->request.most = (nc_exec_quota){LARGEST_DOWNLOAD, MOST_FILES};
    self->request.is_cancelled = is_cancelled;
    self->request.user = self;
    await_program(self, box);
    self->request.files = NULL;
    if (self->status != NACRE_OK) return nc_fail(err, self->status, "%s: %s", name, self->problem.message);
    if (self->result.exit_code == NOT_FOUND)
        return nc_fail(err, NACRE_ENOTFOUND, "this needs %s, which the user has to install", name);
    if (self->result.exit_code == 0) return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "%s failed: %s", name,
                   nc_abridge(arena, nc_trim(nc_buf_str(&self->result.output[1])), LONGEST_COMPLAINT).ptr);
}

static nacre_status read_file(nacre_str *out, nc_box *box, nc_arena *arena, nacre_str path, nacre_error *err) {
    nacre_bytes bytes = {0};
    nacre_status status = nacre_file_read(&bytes, box->running, path, err);
    *out = nc_keep_bytes(arena, &bytes);
    return status;
}

nacre_status nc_media_pdf_text(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    const char *first = nc_format(arena, "%d", nc_number_at(args, "first_page")).ptr,
               *last = nc_format(arena, "%d", nc_number_at(args, "last_page")).ptr;
    const char *argv[] = {"pdftotext", "-layout", "-enc", "UTF-8", "-f", first, "-l", last, "-", "-", NULL};
    program self = {nc_exec_defaults(), {argv}};
    self.settings.read_only = true;
    self.settings.output_bytes = LARGEST_TEXT;
    nacre_status status = read_file(&self.request.input, box, arena, nc_text_at(args, "path"), err);
    if (status == NACRE_OK) status = run_confined(&self, box, arena, err);
    nc_buf text = nc_new_text();
    nc_utf8_add_repaired(&text, nc_buf_str(&self.result.output[0]));
    nc_write(out, "%T", nc_keep(arena, &text));
    nc_exec_result_dispose(&self.result);
    return status;
}

/* yt-dlp makes its own connections, so the link's host is all that can be judged here. */
static nacre_status check_host(const nc_http_client *rules, const nc_url *url, nacre_error *err) {
    if (nc_url_matches(url, rules->allowed, rules->allowed_count)) return NACRE_OK;
    const char *objection = nc_name_objection(url);
    return objection ? nc_fail(err, NACRE_EINVAL, "%s is not a public address (%s)", url->host, objection) : NACRE_OK;
}

/* Without the generic extractor, it takes only links to sites that it knows. */
static nacre_status download(nacre_str *name, nacre_str *audio, nc_box *box, nc_arena *arena, const char *link,
                             nacre_error *err) {
    /* clang-format off */
    const char *argv[] = {"yt-dlp", "--ignore-config", "--use-extractors", "default,-generic", "--no-playlist",
                          "--playlist-items", "1", "--quiet", "--max-filesize", "25M", "--format", "worstaudio/worst",
                          "--output", "audio.%(ext)s", "--", link, NULL};
    /* clang-format on */
    program self = {nc_exec_defaults(), {argv}};
    self.settings.network = true;
    self.settings.timeout_ms = DOWNLOAD_MS;
    nacre_status status = run_confined(&self, box, arena, err);
    const nc_exec_entry *file = self.result.changes.count == 1 ? self.result.changes.entries : NULL;
    if (status == NACRE_OK && file && file->kind == NACRE_ENTRY_FILE && !strstr(file->path.ptr, ".part"))
        *name = nc_copy(arena, file->path), *audio = nc_copy(arena, file->data);
    else if (status == NACRE_OK)
        status = nc_fail(err, NACRE_ELIMIT, "yt-dlp gave no audio; it may be larger than 25 MiB");
    nc_exec_result_dispose(&self.result);
    return status;
}

nacre_status nc_media_transcribe(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    nacre_str name = nc_text_at(args, "path"), link = nc_text_at(args, "url"), audio = {0}, text;
    if (!name.len == !link.len) return nc_fail(err, NACRE_EINVAL, "give either a path or a url");
    nc_url url = {0};
    nacre_status status = link.len ? nc_url_parse(&url, link, NULL, err) : read_file(&audio, box, arena, name, err);
    if (status == NACRE_OK && link.len) status = check_host(&box->agent->host->http, &url, err);
    if (status == NACRE_OK && link.len) status = download(&name, &audio, box, arena, url.text.ptr, err);
    nc_url_dispose(&url);
    if (status == NACRE_OK) status = nc_transcribe(&text, box->agent, arena, name, audio, err);
    if (status == NACRE_OK) nc_write(out, "%T", text);
    return status;
}
