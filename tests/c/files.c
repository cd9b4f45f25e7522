#include "files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/sandbox.h"

static char answer[1 << 16];

files files_open(const char *policy) {
    nacre_sandbox *sandbox = new_sandbox(policy);
    nc_kernel *kernel = &sandbox->kernel;
    kernel->run.error_kind = kernel->run.error_message = nc_buf_make(NULL, SIZE_MAX);
    nc_budget_start(kernel);
    nc_budget_check(kernel);
    nc_budget_enter(kernel);
    files box = {sandbox, kernel, nc_process_new(kernel, NULL, NULL)};
    CHECK(box.process);
    return box;
}

void files_close(files *box) {
    nc_process_free(box->kernel, box->process);
    nc_run_dispose(box->kernel);
    size_t still_counted = box->kernel->heap.used;
    nacre_sandbox_free(box->sandbox);
    CHECK_INT(still_counted, 0);
}

void files_mount(files *box, const char *host, const char *path, nacre_mount_mode mode) {
    CHECK_OK(nacre_sandbox_mount(box->sandbox, nacre_cstr(host), nacre_cstr(path), mode, &check_error));
}

const char *files_error_name(int64_t result) {
#define NAME(error) [NC_##error] = #error
    static const char *const names[] = {
        NAME(EACCES), NAME(EBADF),  NAME(EBUSY), NAME(ECANCELED), NAME(EEXIST), NAME(EFBIG),     NAME(EINVAL),
        NAME(EIO),    NAME(EISDIR), NAME(ELOOP), NAME(EMFILE),    NAME(EMLINK), NAME(ENOENT),    NAME(ENAMETOOLONG),
        NAME(ENOMEM), NAME(ENOSPC), NAME(EPERM), NAME(ENOTDIR),   NAME(EROFS),  NAME(ENOTEMPTY), NAME(EXDEV)};
    if (result >= 0) return "ok";
    return (uint64_t)-result < NC_COUNT(names) && names[-result] ? names[-result] : "another error";
}

int64_t files_open_path(files *box, const char *path, uint32_t flags) {
    return SYS(box, open, arg_text(path), arg_number(flags), arg_number(0666));
}

int64_t files_put(files *box, const char *path, const char *text) {
    int64_t fd = files_open_path(box, path, NC_O_WRITE | NC_O_CREATE | NC_O_TRUNCATE), result = 0;
    if (fd < 0) return fd;
    while (*text && (result = SYS(box, write, arg_fd(box, fd), arg_text(text), arg_number(-1))) > 0) text += result;
    SYS(box, close, arg_fd(box, fd));
    return NC_MIN(result, 0);
}

static nacre_str answer_or_error(int64_t size) {
    return size < 0 ? nacre_cstr(files_error_name(size)) : (nacre_str){answer, (size_t)size};
}

nacre_str files_get(files *box, const char *path) {
    int64_t fd = files_open_path(box, path, NC_O_READ);
    if (fd < 0) return answer_or_error(fd);
    int64_t size = SYS(box, read, arg_fd(box, fd), arg_out(answer, sizeof answer), arg_number(-1));
    SYS(box, close, arg_fd(box, fd));
    return answer_or_error(size);
}

nacre_str files_names(files *box, const char *path) {
    int64_t fd = files_open_path(box, path, NC_O_READ | NC_O_DIRECTORY), length = 0;
    if (fd < 0) return answer_or_error(fd);
    int64_t size = SYS(box, readdir, arg_fd(box, fd), arg_out(answer, sizeof answer));
    SYS(box, close, arg_fd(box, fd));
    for (int64_t at = 1; at < size; at += 2) {
        while (answer[at]) answer[length++] = answer[at++];
        answer[length++] = ' ';
    }
    return answer_or_error(size < 0 ? size : length);
}

void scratch_make(char path[256]) {
    const char *top = getenv("TMPDIR");
    (void)snprintf(path, 256, "%s/nacre-files-XXXXXX", top ? top : "/tmp");
    CHECK(mkdtemp(path));
}

static void remove_at(int parent, const char *name) {
    if (unlinkat(parent, name, 0) == 0) return;
    CHECK(fchmodat(parent, name, 0700, 0) == 0);
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    CHECK(fd >= 0);
    DIR *stream = fdopendir(fd);
    CHECK(stream);
    for (const struct dirent *entry; (entry = readdir(stream)) != NULL;)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) remove_at(fd, entry->d_name);
    closedir(stream);
    CHECK(unlinkat(parent, name, AT_REMOVEDIR) == 0);
}

void scratch_remove(const char *path) { remove_at(AT_FDCWD, path); }

void scratch_put(const char *folder, const char *name, const char *text) {
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!text) {
        CHECK(mkdir(path, 0755) == 0);
    } else if (strncmp(text, "->", 2) == 0) {
        CHECK(symlink(text + 2, path) == 0);
    } else {
        int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
        CHECK(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text) && close(fd) == 0);
    }
}
