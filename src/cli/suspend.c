#include "cli/suspend.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "cli/output.h"
#include "tools/read.h"
#include "tools/state.h"

enum { KEY_SIZE = 32, INPUT_PATIENCE_MS = 50, MOST_INPUT = 16 << 20 };

static bool report(nacre_status status, const nacre_error *err) {
    if (status != NACRE_OK) nc_say("%s", err->message);
    return status == NACRE_OK;
}

static nacre_status make_key(const char *path, nacre_error *err) {
    char key[KEY_SIZE];
    int folder;
    if (getrandom(key, sizeof key, 0) != sizeof key) return nc_fail(err, NACRE_ESYSTEM, "no random bytes for a key");
    nacre_status status = nc_state_begin(&folder, path, err);
    if (status != NACRE_OK) return status;
    if (access(path, F_OK) != 0) status = nc_state_replace(folder, path, (nacre_str){key, sizeof key}, err);
    close(folder);
    return status;
}

bool nc_suspend_key(nc_buf *out, bool makes) {
    nacre_error err;
    nc_buf path = nc_buf_make(NULL, PATH_MAX);
    nacre_status status = nc_state_path(&path, "resume.key", &err);
    if (status == NACRE_OK && access(path.ptr, F_OK) != 0)
        status = makes ? make_key(path.ptr, &err)
                       : nc_fail(&err, NACRE_ENOTFOUND, "the save was not made here: there is no key %s", path.ptr);
    if (status == NACRE_OK) status = nc_read_file(out, path.ptr, &err);
    if (status == NACRE_OK && out->len < KEY_SIZE)
        status = nc_fail(&err, NACRE_ECONFIG, "the key %s has fewer than %d bytes", path.ptr, KEY_SIZE);
    nc_buf_dispose(&path);
    return report(status, &err);
}

/* It must outlast a crash, or the calls that follow could be made again. */
static nacre_status make_claim(const char *path, nacre_error *err) {
    int folder;
    nacre_status status = nc_state_begin(&folder, path, err);
    if (status != NACRE_OK) return status;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST)
        status = nc_fail(err, NACRE_ESTATE, "this save is already claimed: it has been resumed before");
    else if (fd < 0 || fsync(fd) != 0 || fsync(folder) != 0)
        status = nc_fail(err, NACRE_ESYSTEM, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0) close(fd);
    close(folder);
    return status;
}

bool nc_suspend_claim(nacre_str id) {
    char name[128];
    (void)snprintf(name, sizeof name, "claims/%.*s", (int)NC_MIN(id.len, 64), id.ptr);
    nacre_error err;
    nc_buf path = nc_buf_make(NULL, PATH_MAX);
    nacre_status status = nc_state_path(&path, name, &err);
    if (status == NACRE_OK) status = make_claim(path.ptr, &err);
    nc_buf_dispose(&path);
    return report(status, &err);
}

/* Returns -1, having said why, unless a file of that name could be put in place. */
static int open_folder_of(const char *path) {
    char folder[PATH_MAX] = ".";
    const char *slash = strrchr(path, '/');
    struct stat info;
    if (!*path || strlen(path) >= sizeof folder || (lstat(path, &info) == 0 && !S_ISREG(info.st_mode))) {
        nc_say("cannot save to \"%.200s\": name a regular file", path);
        return -1;
    }
    if (slash) (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path) + 1, path);
    int fd = access(folder, W_OK) == 0 ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0) nc_say("cannot save to \"%.200s\": %s", path, strerror(errno));
    return fd;
}

bool nc_suspend_prepare(const char *path) {
    int folder = open_folder_of(path);
    if (folder < 0) return false;
    close(folder);
    nc_buf key = nc_buf_make(NULL, PATH_MAX);
    bool has_key = nc_suspend_key(&key, true);
    nc_buf_dispose(&key);
    return has_key;
}

/* Input that the script has not yet asked for would be gone by the time that it does. */
static void keep_input(nacre_sandbox *sandbox) {
    static char block[1 << 16];
    if (isatty(STDIN_FILENO)) return;
    size_t total = 0;
    while (total < MOST_INPUT && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, INPUT_PATIENCE_MS) > 0) {
        ssize_t got = read(STDIN_FILENO, block, sizeof block);
        if (got < 0 || nacre_run_input(sandbox, (nacre_str){block, (size_t)got}, NULL) != NACRE_OK || got == 0) return;
        total += (size_t)got;
    }
    if (total) nc_say("standard input has not ended; the script will read the rest from that of nacre resume");
}

void nc_suspend_list(nacre_str pending) {
    nc_arena arena = nc_arena_make(NULL);
    nc_buf text = nc_buf_make(NULL, SIZE_MAX), call = text;
    nc_json calls;
    bool is_read = nc_json_parse(&calls, &(nc_json_reader){&arena}, pending) == NACRE_OK;
    for (uint32_t i = 0; is_read && i < calls.array.count; i++, nc_buf_truncate(&call, 0)) {
        const nc_json *item = &calls.array.items[i];
        nc_buf_addf(&call, "%.*s  ", NC_FMT(nc_json_get(item, "id")->text));
        nc_buf_add(&call, nc_json_get(item, "tool")->text);
        nc_buf_addc(&call, ' ');
        nc_json_write(&call, nc_json_get(item, "args"), NULL);
        nc_buf_adds(&text, "nacre:   ");
        nc_add_escaped(&text, nc_buf_str(&call), false);
        nc_buf_addc(&text, '\n');
    }
    nc_output_write(NACRE_STDERR, nc_buf_str(&text));
    nc_buf_dispose(&call);
    nc_buf_dispose(&text);
    nc_arena_dispose(&arena);
}

bool nc_suspend(const nc_options *options, const nacre_result *result) {
    const char *path = options->suspend ? options->suspend : options->operands[0];
    nc_buf key = nc_buf_make(NULL, PATH_MAX);
    nacre_bytes save = {0};
    nacre_error err;
    keep_input(options->sandbox);
    int folder = open_folder_of(path);
    bool is_saved = folder >= 0 && nc_suspend_key(&key, true) &&
                    report(nacre_sandbox_save(&save, options->sandbox, nc_buf_str(&key), &err), &err) &&
                    report(nc_state_replace(folder, path, (nacre_str){save.ptr, save.len}, &err), &err);
    if (folder >= 0) close(folder);
    nacre_bytes_free(&save);
    nc_buf_dispose(&key);
    if (!is_saved || options->json) return is_saved;
    nc_say("suspended; these calls wait for: nacre resume %s [OPTION...] (--approve ID | --reject ID)...", path);
    nc_suspend_list(nacre_result_pending(result));
    return true;
}
