/* Tools that read documents and media. The parsers are native programs and their input is hostile, so they run under
 * bubblewrap, with no file of the user's. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "agent/box.h"
#include "agent/model/model.h"
#include "agent/proxy.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "exec/tool.h"
#include "workspace/jobs.h"

enum { LARGEST_TEXT = 16 << 20, MOST_FILES = 1000, LONGEST_COMPLAINT = 300 };
enum { NOT_FOUND = 127, CHECK_US = 1000, LARGEST_DOWNLOAD = 256 << 20 };
/* Of the pieces: about four and a half hours in all, and a quarter of a second. */
enum { LARGEST_CUT = 64 << 20, SMALLEST_PIECE = 1000 };

typedef struct {
    nc_exec_settings settings;
    nc_exec_request request;
    const char *name;
    nc_proxy *proxy; /* or NULL */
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
    if (!nc_thread_start(&thread, run_program, self)) {
        self->status = nc_fail(&self->problem, NACRE_ESYSTEM, "cannot start a thread");
        return;
    }
    for (; !self->is_done; usleep(CHECK_US)) {
        if (nc_agent_is_stopped(box->agent) || nc_now() >= box->deadline) self->is_cancelled = true;
        if (self->proxy) nc_proxy_attend(self->proxy);
    }
    pthread_join(thread, NULL);
}

static const char **with_path(nc_arena *arena, const char **paths, const char *path) {
    size_t count = 0;
    while (paths && paths[count]) count++;
    const char **all = (const char **)nc_must(nc_arena_alloc(arena, count + 2, sizeof *all));
    for (size_t i = 0; i <= count; i++) all[i] = i < count ? paths[i] : path;
    return all;
}

/* Of the user's "exec" section it takes only where programs are, never a weaker provider or the network. */
static nacre_status run_confined(program *self, nc_box *box, nc_arena *arena, nacre_error *err) {
    const nc_exec_tool *configured = box->agent->host->exec;
    const char *name = self->name;
    if (!configured) return nc_fail(err, NACRE_ECONFIG, "this needs %s, but the configuration turns exec off", name);
    if (configured->settings.provider == &nc_exec_bubblewrap) {
        self->settings.program = configured->settings.program;
        self->settings.paths = configured->settings.paths;
        self->settings.env = configured->settings.env;
    }
    if (self->proxy) self->settings.paths = with_path(arena, self->settings.paths, nc_proxy_path(self->proxy));
    self->request.files = &(nc_exec_tree){0};
    self->request.most = (nc_exec_quota){self->proxy ? LARGEST_DOWNLOAD : LARGEST_CUT, MOST_FILES};
    self->request.is_cancelled = is_cancelled;
    self->request.user = self;
    await_program(self, box);
    self->request.files = NULL;
    if (self->status != NACRE_OK) return nc_fail(err, self->status, "%s: %s", name, self->problem.message);
    if (self->result.exit_code == NOT_FOUND)
        return nc_fail(err, NACRE_ENOTFOUND, "this needs %s%s, which the user has to install", name,
                       self->proxy ? " and python3" : "");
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
    program self = {nc_exec_defaults(), {argv}, "pdftotext"};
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

static nacre_status download(nacre_str *name, nacre_str *audio, nc_box *box, nc_arena *arena, const char *link,
                             nacre_error *err) {
    const nc_http_client *rules = &box->agent->host->http;
    if (rules->proxy) return nc_fail(err, NACRE_ECONFIG, "yt-dlp cannot be held to the configuration's http.proxy");
    program self = {nc_exec_defaults(), .name = "yt-dlp"};
    nacre_status status = nc_proxy_open(&self.proxy, rules, err);
    /* clang-format off */
    self.request.argv = (const char *[]){
        "python3", "-I", "-c", NC_PROXY_LAUNCHER, nc_proxy_path(self.proxy),
        "yt-dlp", "--ignore-config", "--proxy", NC_PROXY_URL, "--no-playlist", "--playlist-items", "1", "--quiet",
        "--no-warnings", "--max-filesize", "200M", "--format", "worstaudio/worst", "--output", "audio.%(ext)s", "--", link,
        NULL};
    /* clang-format on */
    self.settings.timeout_ms = nacre_sandbox_limit(box->running, NC_LIT("wall_ms"));
    if (status == NACRE_OK) status = run_confined(&self, box, arena, err);
    /* An address that was refused explains a failure best. */
    nc_proxy_close(self.proxy, status == NACRE_OK ? NULL : err);
    const nc_exec_entry *file = self.result.changes.count == 1 ? self.result.changes.entries : NULL;
    if (status == NACRE_OK && file && file->kind == NACRE_ENTRY_FILE && !strstr(file->path.ptr, ".part"))
        *name = nc_copy(arena, file->path), *audio = nc_copy(arena, file->data);
    else if (status == NACRE_OK)
        status = nc_fail(err, NACRE_ELIMIT, "yt-dlp gave no audio; it may be larger than 200 MiB");
    nc_exec_result_dispose(&self.result);
    return status;
}

/* Into ten minutes each, of about 2.4 MB. A name for the input lets ffmpeg seek, as MP4 needs. */
static nacre_status cut(program *self, nc_box *box, nc_arena *arena, nacre_error *err) {
    /* clang-format off */
    static const char *argv[] = {
        "ffmpeg", "-nostdin", "-loglevel", "error", "-filter_threads", "1", "-threads", "1", "-i", "/dev/stdin",
        "-map", "0:a:0", "-map_metadata", "-1", "-ac", "1", "-ar", "16000", "-b:a", "32k",
        "-f", "segment", "-segment_time", "600", "-reset_timestamps", "1", "%04d.mp3", NULL};
    /* clang-format on */
    self->request.argv = argv;
    self->settings.timeout_ms = nacre_sandbox_limit(box->running, NC_LIT("wall_ms"));
    nacre_status status = run_confined(self, box, arena, err);
    if (status == NACRE_OK && !self->result.changes.count) status = nc_fail(err, NACRE_EINVAL, "ffmpeg found no sound");
    if (status == NACRE_ELIMIT && strstr(err->message, "files_mb")) nc_error_set(err, "it lasts more than 4.5 hours");
    if (status != NACRE_OK) nc_error_set(err, "cannot cut up audio of more than 25 MB: %s", err->message);
    nc_exec_tree_sort(&self->result.changes);
    return status;
}

static nacre_status transcribe_pieces(nacre_str *out, nc_box *box, nc_arena *arena, nacre_str audio, nacre_str language,
                                      nacre_error *err) {
    program self = {nc_exec_defaults(), {.input = audio}, "ffmpeg"};
    nacre_status status = cut(&self, box, arena, err);
    const nc_exec_tree *pieces = &self.result.changes;
    nc_buf all = nc_new_text();
    for (size_t i = 0; status == NACRE_OK && i < pieces->count; i++) {
        nacre_str text, sound = pieces->entries[i].data;
        /* The API refuses what is too short to hold a word. */
        if (i && i == pieces->count - 1 && sound.len < SMALLEST_PIECE) break;
        status = nc_transcribe(&text, box->agent, arena, NC_LIT(".mp3"), sound, language, box->deadline, err);
        if (status == NACRE_OK)
            nc_write(&all, "%s%t", i ? "\n" : "", nc_trim(text));
        else
            nc_error_set(err, "piece %zu of %zu: %s", i + 1, pieces->count, err->message);
    }
    *out = nc_keep(arena, &all);
    nc_exec_result_dispose(&self.result);
    return status;
}

nacre_status nc_media_transcribe(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    nacre_str name = nc_text_at(args, "path"), link = nc_text_at(args, "url"), audio = {0}, text;
    if (!name.len == !link.len) return nc_fail(err, NACRE_EINVAL, "give either a path or a url");
    nc_url url = {0};
    nacre_status status = link.len ? nc_url_parse(&url, link, NULL, err) : read_file(&audio, box, arena, name, err);
    if (status == NACRE_OK && link.len) status = download(&name, &audio, box, arena, url.text.ptr, err);
    nc_url_dispose(&url);
    if (status != NACRE_OK) return status;
    nacre_str language = nc_text_at(args, "language");
    status = nc_transcriber_takes(box->agent, audio.len)
                 ? nc_transcribe(&text, box->agent, arena, name, audio, language, box->deadline, err)
                 : transcribe_pieces(&text, box, arena, audio, language, err);
    if (status == NACRE_OK) nc_write(out, "%T", text);
    return status;
}
