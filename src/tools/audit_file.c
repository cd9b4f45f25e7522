/* Each line is an event with two more members at its end: ,"prev":"HASH","hash":"HASH"}. The hash is the SHA-256 of
 * the line's bytes before ,"hash". The first line's `prev` is all zeros. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/sha256.h"
#include "nacre_host.h"
#include "tools/state.h"

#define PREV ",\"prev\":\""
#define HASH "\",\"hash\":\""
#define END "\"}\n"

enum {
    HASH_TAIL = sizeof HASH + sizeof END - 2 + NC_SHA256_DIGITS,
    WHOLE_TAIL = sizeof PREV - 1 + NC_SHA256_DIGITS + HASH_TAIL,
    LONGEST_LINE = 16 << 20
};

struct nacre_audit_file {
    pthread_mutex_t lock;
    char path[PATH_MAX];
    int fd;
    pid_t opened_by;
    nc_digest last;
    off_t size; /* when `last` was the last */
    nacre_status status;
    nacre_error problem;
};

static nc_digest chain_start(void) {
    nc_digest digest = {0};
    memset(digest.digits, '0', NC_SHA256_DIGITS);
    return digest;
}

static nc_digest hash_of(nacre_str text) {
    nc_sha256 hash = nc_sha256_start();
    nc_sha256_add(&hash, text);
    return nc_sha256_hex(&hash);
}

/* Reads the last HASH_TAIL bytes of a line. */
static bool read_tail(nc_digest *out, const char *tail) {
    *out = (nc_digest){0};
    memcpy(out->digits, tail + strlen(HASH), NC_SHA256_DIGITS);
    return memcmp(tail, HASH, strlen(HASH)) == 0 && strspn(out->digits, "0123456789abcdef") == NC_SHA256_DIGITS &&
           memcmp(tail + HASH_TAIL - strlen(END), END, strlen(END)) == 0;
}

static bool fail(nacre_audit_file *file, const char *why) {
    file->status = nc_fail(&file->problem, NACRE_ESYSTEM, "cannot write the audit file %s: %s", file->path, why);
    return false;
}

/* After a fork the descriptor's lock would be the parent's too, so the child opens its own. */
static bool open_own(nacre_audit_file *file) {
    if (file->opened_by == getpid()) return true;
    if (file->fd >= 0) close(file->fd);
    struct stat info;
    bool is_stream = stat(file->path, &info) == 0 && !S_ISREG(info.st_mode);
    file->fd = open(file->path,
                    (is_stream ? O_WRONLY : O_RDWR) | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    file->opened_by = getpid();
    return file->fd >= 0 || fail(file, strerror(errno));
}

/* Another writer may have added lines. */
static bool catch_up(nacre_audit_file *file, const struct stat *info) {
    char tail[HASH_TAIL];
    if (!S_ISREG(info->st_mode)) return true;
    if (info->st_nlink == 0) return fail(file, "it has been removed");
    if (info->st_size < file->size) return fail(file, "it has been cut short");
    if (info->st_size == file->size) return true;
    file->size = info->st_size;
    if (file->size >= HASH_TAIL && pread(file->fd, tail, HASH_TAIL, file->size - HASH_TAIL) == HASH_TAIL &&
        read_tail(&file->last, tail))
        return true;
    return fail(file, "it does not end with a whole audit event; name a new file");
}

static bool append(nacre_audit_file *file, nacre_str event) {
    nc_buf line = nc_buf_make(NULL, LONGEST_LINE);
    nc_buf_add(&line, (nacre_str){event.ptr, event.len - 1});
    nc_buf_addf(&line, PREV "%s\"", file->last.digits);
    nc_digest hash = hash_of(nc_buf_str(&line));
    nc_buf_addf(&line, "%s%s" END, &HASH[1], hash.digits);
    bool is_written = line.status == NACRE_OK && nc_state_write(file->fd, nc_buf_str(&line));
    if (is_written) {
        file->last = hash;
        file->size += (off_t)line.len;
    } else {
        fail(file, line.status == NACRE_OK ? strerror(errno) : "the event is too large");
        (void)!ftruncate(file->fd, file->size); /* Half a line would break the chain for good. */
    }
    nc_buf_dispose(&line);
    return is_written;
}

/* With an empty event, only finds the end of the chain. */
static bool extend(nacre_audit_file *file, nacre_str event) {
    struct stat info;
    if (!open_own(file)) return false;
    if (!nc_state_lock(file->fd, LOCK_EX)) return fail(file, "another process keeps it locked");
    bool is_done = fstat(file->fd, &info) == 0 ? catch_up(file, &info) : fail(file, strerror(errno));
    is_done = is_done && (event.len == 0 || append(file, event));
    flock(file->fd, LOCK_UN);
    return is_done;
}

/* It is absolute, so that it can be opened again from another working folder. */
static nacre_status copy_path(char out[PATH_MAX], nacre_str path, nacre_error *err) {
    *out = 0;
    if (path.len == 0 || nc_str_has(path, 0))
        return nc_fail(err, NACRE_ECONFIG, "an audit file needs a name with no NUL");
    if (path.ptr[0] != '/' && !getcwd(out, PATH_MAX)) return nc_fail(err, NACRE_ESYSTEM, "the working folder is gone");
    size_t len = strlen(out);
    if (len + path.len + 2 > PATH_MAX) return nc_fail(err, NACRE_ECONFIG, "the audit file's path is too long");
    (void)snprintf(out + len, PATH_MAX - len, "%s%.*s", len ? "/" : "", (int)path.len, path.ptr);
    return NACRE_OK;
}

nacre_status nacre_audit_file_open(nacre_audit_file **out, nacre_str path, nacre_error *err) {
    nacre_audit_file *file = *out = nc_alloc(NULL, sizeof *file);
    if (!file) return nc_out_of_memory(err);
    pthread_mutex_init(&file->lock, NULL);
    file->fd = -1;
    file->last = chain_start();
    nacre_status status = copy_path(file->path, path, err);
    if (status == NACRE_OK && !extend(file, NC_LIT("")))
        status = nc_fail(err, NACRE_ECONFIG, "%s", file->problem.message);
    if (status == NACRE_OK) return status;
    nacre_audit_file_close(file);
    *out = NULL;
    return status;
}

void nacre_audit_file_close(nacre_audit_file *file) {
    if (!file) return;
    if (file->fd >= 0) close(file->fd);
    pthread_mutex_destroy(&file->lock);
    nc_free(NULL, file);
}

bool nacre_audit_file_write(nacre_str json, void *user) {
    nacre_audit_file *file = user;
    bool is_event = json.len > 2 && json.ptr[0] == '{' && json.ptr[json.len - 1] == '}' && !nc_str_has(json, '\n');
    pthread_mutex_lock(&file->lock);
    bool is_written =
        file->status == NACRE_OK && (is_event ? extend(file, json) : fail(file, "an event is not one line of JSON"));
    pthread_mutex_unlock(&file->lock);
    return is_written;
}

nacre_status nacre_audit_file_status(nacre_audit_file *file, nacre_error *err) {
    pthread_mutex_lock(&file->lock);
    nacre_status status = file->status;
    if (status != NACRE_OK && err) *err = file->problem;
    pthread_mutex_unlock(&file->lock);
    return status;
}

/* Returns what is wrong with the line, or else moves `last` on. */
static const char *check_line(nc_digest *last, nacre_str line) {
    nc_digest stated;
    nc_json ignored;
    if (line.ptr[line.len - 1] != '\n') return "it is cut short";
    if (line.len <= WHOLE_TAIL || !read_tail(&stated, line.ptr + line.len - HASH_TAIL) ||
        memcmp(line.ptr + line.len - WHOLE_TAIL, PREV, strlen(PREV)) != 0 ||
        nc_json_parse(&ignored, &(nc_json_reader){0}, line) != NACRE_OK)
        return "it is not an audit event";
    if (strcmp(hash_of((nacre_str){line.ptr, line.len - HASH_TAIL + 1}).digits, stated.digits) != 0)
        return "it has been changed";
    if (memcmp(line.ptr + line.len - WHOLE_TAIL + strlen(PREV), last->digits, NC_SHA256_DIGITS) != 0)
        return "it does not follow the line before, so lines were removed, added or moved";
    *last = stated;
    return NULL;
}

static bool read_line(nc_buf *line, FILE *stream) {
    nc_buf_truncate(line, 0);
    for (int byte = 0; byte != '\n' && line->status == NACRE_OK && (byte = getc_unlocked(stream)) != EOF;)
        nc_buf_addc(line, (char)byte);
    return line->len > 0;
}

/* A writer may be in the middle of a line, so only what was there at a moment between two writes is read. */
static off_t settled_size(FILE *stream) {
    struct stat info;
    bool is_locked = nc_state_lock(fileno(stream), LOCK_SH);
    off_t size = fstat(fileno(stream), &info) == 0 && S_ISREG(info.st_mode) ? info.st_size : INT64_MAX;
    if (is_locked) flock(fileno(stream), LOCK_UN);
    return size;
}

nacre_status nacre_audit_file_verify(nacre_bytes *out, nacre_str path, nacre_error *err) {
    *out = (nacre_bytes){0};
    char name[PATH_MAX];
    nacre_status status = copy_path(name, path, err);
    if (status != NACRE_OK) return status;
    FILE *stream = fopen(name, "rbe");
    if (!stream) return nc_fail(err, NACRE_ESYSTEM, "cannot read %.*s: %s", NC_FMT(path), strerror(errno));
    nc_buf line = nc_buf_make(NULL, LONGEST_LINE), summary = nc_buf_make(NULL, SIZE_MAX);
    nc_digest last = chain_start();
    const char *problem = NULL;
    size_t count = 0;
    for (off_t left = settled_size(stream); !problem && left > 0 && read_line(&line, stream);
         left -= (off_t)line.len, count++)
        problem = check_line(&last, nc_buf_str(&line));
    if (ferror(stream))
        status = nc_fail(err, NACRE_ESYSTEM, "cannot read %.*s: %s", NC_FMT(path), strerror(errno));
    else if (line.status == NACRE_ENOMEM)
        status = nc_out_of_memory(err);
    else if (problem)
        status =
            nc_fail(err, NACRE_EINVAL, "%.*s:%zu: the chain breaks at this line: %s", NC_FMT(path), count, problem);
    (void)fclose(stream);
    nc_buf_dispose(&line);
    if (status != NACRE_OK) return status;
    nc_buf_addf(&summary, "{\"events\":%zu,\"hash\":\"%s\"}", count, last.digits);
    return nc_buf_release(out, &summary, err);
}
