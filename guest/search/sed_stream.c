/* sed's input files, and editing them in place: the output goes to a new file, which replaces the old only when done.
 */
#include <stdio.h>

#include "common/walk.h"
#include "search/sed.h"

/* In a suffix, * stands for the file's name. Without one, the suffix follows it. */
static char *backup_path(const char *path, const char *suffix) {
    if (!strchr(suffix, '*')) return nc_format("%s%s", path, suffix);
    nc_buffer backup = {0};
    for (; *suffix; suffix++) *suffix == '*' ? nc_buffer_adds(&backup, path) : nc_buffer_addc(&backup, *suffix);
    return nc_buffer_string(&backup);
}

/* A failure of any kind leaves the file as it was, with no copy beside it. */
static char *temporary_path;

static void remove_temporary(void) {
    if (temporary_path) unlink(temporary_path);
}

static void begin_edit(nc_sed_stream *stream, const char *path) {
    struct stat status;
    if (!stream->reader.is_file || fstat(stream->reader.fd, &status) != 0)
        nc_die("couldn't edit %s: not a regular file", path);
    stream->edited_path = stream->options->follows_links ? realpath(path, NULL) : nc_format("%s", path);
    if (!stream->edited_path) nc_die_errno("couldn't follow symlink %s", path);
    char *folder = nc_dir_name(stream->edited_path);
    temporary_path = nc_join_path(folder, "sedXXXXXX");
    free(folder);
    static bool has_handler;
    if (!has_handler) has_handler = atexit(remove_temporary) == 0;
    int fd = mkstemp(temporary_path);
    if (fd < 0) nc_die_errno("couldn't open temporary file %s", temporary_path);
    fchmod(fd, status.st_mode & 07777);
    stream->edit = (nc_writer){.fd = fd, .name = path};
    stream->output = (nc_sed_output){&stream->edit};
}

static void move(const char *from, const char *to) {
    if (rename(from, to) != 0) nc_die_errno("cannot rename %s", from);
}

static void finish_edit(nc_sed_stream *stream) {
    nc_writer_close(&stream->edit);
    if (*stream->options->backup) {
        char *backup = backup_path(stream->edited_path, stream->options->backup);
        move(stream->edited_path, backup);
        free(backup);
    }
    move(temporary_path, stream->edited_path);
    free(temporary_path);
    free(stream->edited_path);
    temporary_path = stream->edited_path = NULL;
    stream->output = (nc_sed_output){&nc_stdout};
}

void nc_sed_close(nc_sed_stream *stream) {
    if (!stream->is_open) return;
    if ((errno = stream->reader.error))
        nc_die_errno("read error on %s", stream->reader.fd ? stream->reader.name : "stdin");
    nc_reader_close(&stream->reader);
    stream->is_open = false;
    if (temporary_path) finish_edit(stream);
}

static void open_file(nc_sed_stream *stream, const char *path) {
    bool edits = stream->options->backup;
    if (!nc_reader_try_open(&stream->reader, edits && nc_equal(path, "-") ? "./-" : path)) {
        nc_warn_errno("can't read %s", path);
        nc_status = NC_SED_BAD_INPUT;
        return;
    }
    stream->is_open = stream->is_fresh = true;
    if (edits) begin_edit(stream, path);
}

/* What is read from a pipe cannot be given back to whoever reads it next. */
static bool reads_bytewise(const nc_sed_stream *stream) {
    return stream->options->is_unbuffered && !stream->reader.is_file;
}

static bool fill(nc_sed_stream *stream) {
    nc_reader *in = &stream->reader;
    if (!reads_bytewise(stream) || in->is_over) return nc_reader_fill(in);
    nc_flush();
    ssize_t count = read(in->fd, in->start, 1);
    if (count < 0) in->error = errno;
    in->at = in->start;
    in->end = in->start + (count > 0);
    in->is_over = count <= 0;
    return count > 0;
}

static inline bool file_has_more(nc_sed_stream *stream) {
    return stream->is_open && (stream->reader.at < stream->reader.end || fill(stream));
}

/* Moves on to a file that has something left in it. */
static inline bool stream_has_more(nc_sed_stream *stream) {
    while (!file_has_more(stream)) {
        nc_sed_close(stream);
        if (!*stream->paths) return false;
        open_file(stream, *stream->paths++);
    }
    return true;
}

bool nc_sed_is_last(nc_sed_stream *stream) {
    return !(stream->options->is_separate ? file_has_more(stream) : stream_has_more(stream));
}

bool nc_sed_read(nc_sed_stream *stream, nc_sed_space *space) {
    if (!stream_has_more(stream)) return false;
    nc_reader *in = &stream->reader;
    if (stream->is_fresh) {
        stream->name = in->name;
        if (stream->options->is_separate) stream->line_number = 0;
        stream->is_fresh = false;
    }
    stream->line_number++;
    const char *stop;
    do {
        stop = nc_find_byte(in->at, in->end, stream->options->delimiter);
        size_t len = (stop ? stop : in->end) - in->at;
        nc_buffer_add(&space->text, in->at, len);
        in->at += len + (stop != NULL);
    } while (!stop && fill(stream));
    space->is_terminated = stop;
    return true;
}
