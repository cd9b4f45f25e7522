#include "awk/streams.h"

#include <signal.h>
#include <sys/wait.h>

#include "awk/array.h"
#include "awk/input.h"
#include "awk/program.h"
#include "awk/record.h"
#include "awk/variables.h"
#include "common/command.h"
#include "posix/posix.h"

typedef struct stream {
    struct stream *older, *newer;
    string *name;
    redirection kind; /* never TO_END_OF_FILE */
    nc_writer *out;   /* &own, &nc_stdout, or NULL once closed */
    nc_writer own;    /* its descriptor is -1 while a file is parked */
    nc_buffer unsent; /* for a command, in place of the buffer of `own` */
    source in;
    bool is_reading, is_unbuffered;
    pid_t pid;
} stream;

enum { COMMAND_BATCH = 16 << 10 };

bool output_is_terminal;

static stream *newest;
static array by_name[COPROCESS + 1]; /* each value is the address of a stream */

static const char *const operators[] = {"", ">", ">>", "|", "<", "|", "|&"};

static stream *find_stream(redirection kind, const string *name) {
    const value *found = find_element(&by_name[kind], tagged(TAG_STRING, name));
    return found ? pointer_of(*found) : NULL;
}

/* A command that stops reading must not end us as a closed standard output does. Returns 0 or an errno. */
static int send_to_command(stream *s) {
    void (*before)(int) = signal(SIGPIPE, SIG_IGN);
    int64_t result = nc_write_all(s->own.fd, s->unsent.ptr, s->unsent.len);
    (void)signal(SIGPIPE, before);
    s->unsent.len = 0;
    return (int)-result;
}

/* gawk writes to a command at once, so what little is left here it would have written before the command ended. */
static void flush(stream *s) {
    if (s->unsent.len) send_to_command(s);
    if (s->out) nc_writer_flush(s->out);
}

static void flush_streams(void) {
    for (stream *s = newest; s; s = s->older)
        if (s->out != &nc_stdout) flush(s);
}

static void flush_all(void) { nc_flush(), flush_streams(); }

/* When descriptors run out, files give theirs up, and are opened again when next written to. */
static bool park_files(void) {
    bool found_any = false;
    for (stream *s = newest; s; s = s->older) {
        if (s->kind != TO_FILE || s->own.fd <= 2) continue;
        nc_writer_close(&s->own);
        found_any = true;
    }
    return found_any;
}

static bool open_for_writing(stream *s, int mode) {
    const char *path = s->name->text;
    s->out = &s->own;
    if (nc_equal(path, "/dev/stdout") || nc_equal(path, "/dev/fd/1") || nc_equal(path, "-")) return s->out = &nc_stdout;
    if (nc_equal(path, "/dev/stderr") || nc_equal(path, "/dev/fd/2")) return s->own.fd = 2, s->is_unbuffered = true;
    do s->own.fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
    while (s->own.fd < 0 && errno == EMFILE && park_files());
    s->own.name = path;
    return s->own.fd >= 0;
}

static bool start_command(stream *s) {
    int to[2] = {0, -1}, from[2] = {-1, 1};
    if (s->kind != FROM_COMMAND) flush_all();

    if (s->kind != FROM_COMMAND && pipe2(to, O_CLOEXEC) != 0) return false;
    if (s->kind != TO_COMMAND && pipe2(from, O_CLOEXEC) != 0) return false;
    export_environ();
    s->pid = nc_spawn_shell(s->name->text, (int[]){to[0], from[1], 2});
    if (s->pid < 0) fatal("cannot open pipe `%s': %s", s->name->text, strerror(errno));
    if (s->kind != FROM_COMMAND) close(to[0]), s->own.fd = to[1], s->out = &s->own;
    if (s->kind != TO_COMMAND) close(from[1]), attach_source(&s->in, from[0]), s->is_reading = true;
    return true;
}

static bool start_stream(stream *s, redirection kind) {
    if (memchr(s->name->text, 0, s->name->len)) return errno = ENOENT, false;
    if (kind == FROM_FILE) return s->is_reading = open_source(&s->in, s->name->text);
    return s->kind == TO_FILE ? open_for_writing(s, kind == TO_FILE ? O_TRUNC : O_APPEND) : start_command(s);
}

/* On failure it returns NULL and sets errno. */
static stream *open_stream(redirection kind, string *name) {
    if (options.is_sandboxed) fatal("redirection not allowed in sandbox mode");
    if (!name->len) fatal("expression for `%s' redirection has null string value", operators[kind]);
    stream *s = nc_allocate(1, sizeof *s);
    *s = (stream){.older = newest, .name = name, .kind = kind == TO_END_OF_FILE ? TO_FILE : kind, .own.fd = -1};
    if (!start_stream(s, kind)) return free(s), NULL;
    share_string(name);
    *element(&by_name[s->kind], tagged(TAG_STRING, name)) = (uintptr_t)s;
    if (newest) newest->newer = s;
    return newest = s;
}

static stream *get_stream(redirection kind, value target) {
    string *name = to_string(target);
    stream *s = find_stream(kind == TO_END_OF_FILE ? TO_FILE : kind, name);
    if (!s) s = open_stream(kind, name);
    release_string(name);
    return s;
}

static bool is_nonfatal(const string *name) {
    array *procinfo = pointer_of(globals[VAR_PROCINFO]);
    char *key = nc_format("%s%sNONFATAL", name->text, as_string(&globals[VAR_SUBSEP])->text);
    bool is_set = get_named(procinfo, "NONFATAL") != ABSENT || get_named(procinfo, key) != ABSENT;
    free(key);
    return is_set;
}

/* Returns NULL if it failed and the script asked to go on. */
static stream *get_output(redirection kind, value target) {
    stream *s = get_stream(kind, target);
    if (s && !s->out) fatal("print: attempt to write to closed write end of two-way pipe");
    if (s && (s->out != &s->own || s->own.fd >= 0 || open_for_writing(s, O_APPEND))) return s;
    int error = errno;
    string *name = to_string(target);
    if (!is_nonfatal(name)) fatal("cannot redirect to `%s': %s", name->text, strerror(error));
    release_string(name);
    set_errno_variable(error);
    return NULL;
}

static nc_buffer scratch;

/* `s` is NULL for standard output. */
ALWAYS_INLINE void write_bytes(stream *s, const char *bytes, size_t len) {
    if (s && s->pid) {
        nc_buffer_add(&s->unsent, bytes, len);
    } else if (len == 1) {
        nc_writec(s ? s->out : &nc_stdout, *bytes);
    } else {
        nc_write(s ? s->out : &nc_stdout, bytes, len);
    }
}

ALWAYS_INLINE void write_string(stream *s, const string *text) { write_bytes(s, text->text, text->len); }

ALWAYS_INLINE void write_value(stream *s, value v) {
    if (has_text(v)) {
        write_string(s, string_in(v));
    } else if (is_number(v) || tag_of(v) == TAG_BOOL) {
        scratch.len = 0;
        add_number(&scratch, to_number(v), globals[VAR_OFMT]);
        write_bytes(s, scratch.ptr, scratch.len);
    }
}

static void finish_redirected(stream *s, const char *statement) {
    if (s->is_unbuffered) flush(s);
    int error = s->unsent.len >= COMMAND_BATCH ? send_to_command(s) : 0;
    if (error && !is_nonfatal(s->name)) fatal("%s to \"%s\" failed: %s", statement, s->name->text, strerror(error));
    if (error) set_errno_variable(error);
}

void print_values(const value *values, size_t count, redirection kind, value target) {
    stream *s = NULL;
    if (kind && !(s = get_output(kind, target))) return;
    if (!count) write_string(s, whole_record());
    for (size_t i = 0; i < count; i++) {
        if (i) write_string(s, output_field_separator);
        write_value(s, values[i]);
    }
    write_string(s, output_record_separator);
    if (s) finish_redirected(s, "print");
    if (output_is_terminal) nc_flush();
}

void print_formatted(value *args, size_t count, redirection kind, value target) {
    if (!count) fatal("printf: no arguments");
    stream *s = NULL;
    if (kind && !(s = get_output(kind, target))) return;
    scratch.len = 0;
    add_formatted(&scratch, args, count);
    write_bytes(s, scratch.ptr, scratch.len);
    if (s) finish_redirected(s, "printf");
    if (output_is_terminal) nc_flush();
}

int read_redirected(nc_span *record, redirection kind, value target) {
    stream *s = get_stream(kind, target);
    if (!s) return set_errno_variable(errno), -1;
    if (!s->is_reading) fatal("getline: attempt to read from closed read end of two-way pipe");
    flush(s);
    if (read_record(&s->in, record)) return 1;
    if (!s->in.reader.error) return 0;
    set_errno_variable(s->in.reader.error);
    return -1;
}

static int wait_for_command(pid_t pid) {
    int status;
    if (pid < 0 || waitpid(pid, &status, 0) < 0) return set_errno_variable(errno), -1;
    return WIFSIGNALED(status) ? 256 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void close_writing_end(stream *s) {
    flush(s);
    if (s->own.fd >= 0 && !s->is_unbuffered) close(s->own.fd);
    free(s->own.start), free(s->unsent.ptr);
    s->unsent = (nc_buffer){0};
    s->own = (nc_writer){.fd = -1}, s->out = NULL;
}

static void close_reading_end(stream *s) {
    if (s->is_reading) close_source(&s->in);
    s->is_reading = false;
}

static int finish_stream(stream *s) {
    close_writing_end(s);
    close_reading_end(s);
    int status = s->pid ? wait_for_command(s->pid) : 0;
    *(s->newer ? &s->newer->older : &newest) = s->older;
    if (s->older) s->older->newer = s->newer;
    delete_element(&by_name[s->kind], tagged(TAG_STRING, s->name));
    release_string(s->name);
    free(s);
    return status;
}

/* If a name is open in several ways, the newest counts. */
static stream *find_any_stream(const string *name) {
    stream *s = newest;
    while (s && nc_span_compare(span_in(s->name), span_in(name)) != 0) s = s->older;
    return s;
}

int close_stream(const string *name, const char *end) {
    stream *s = find_any_stream(name);
    if (!s) return assign(&globals[VAR_ERRNO], from_c_string("close of redirection that was never opened")), -1;
    nc_flush();
    if (end && s->kind == COPROCESS) {
        (nc_equal(end, "to") ? close_writing_end : close_reading_end)(s);
        if (s->out || s->is_reading) return 0;
    }
    return finish_stream(s);
}

int flush_stream(const string *name) {
    if (!name->len) return flush_all(), 0;
    if (nc_equal(name->text, "/dev/stdout")) return nc_flush(), 0;
    stream *s = find_any_stream(name);
    if (s && s->out) return flush(s), 0;
    if (nc_equal(name->text, "/dev/stderr")) return 0;
    warning("fflush: `%s' is not an open file, pipe or co-process", name->text);
    return -1;
}

int run_system_command(const char *command) {
    if (options.is_sandboxed) fatal("'system' function not allowed in sandbox mode");
    flush_all();
    export_environ();
    return *command ? wait_for_command(nc_spawn_shell(command, NULL)) : 0;
}

void close_all_streams(void) {
    flush_streams();
    while (newest) finish_stream(newest);
}
