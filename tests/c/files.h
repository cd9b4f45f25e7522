/* A process without a program, whose system calls a test makes itself, and scratch folders to mount. */
#ifndef TESTS_FILES_H
#define TESTS_FILES_H

#include "check.h"
#include "kernel/fs/fs.h"
#include "kernel/syscall.h"

typedef struct {
    nacre_sandbox *sandbox;
    nc_kernel *kernel;
    nc_process *process;
} files;

files files_open(const char *policy);
/* Fails the test if any memory is still counted. */
void files_close(files *box);
void files_mount(files *box, const char *host, const char *path, nacre_mount_mode mode);

static inline nc_arg arg_text(const char *text) { return (nc_arg){.text = nacre_cstr(text)}; }
static inline nc_arg arg_number(int64_t number) { return (nc_arg){.number = number}; }
static inline nc_arg arg_out(void *room, size_t size) { return (nc_arg){.out = {room, size}}; }
static inline nc_arg arg_fd(const files *box, int64_t fd) {
    return (nc_arg){.descriptor = nc_descriptor_get(box->process, fd)};
}
#define SYS(box, name, ...) nc_sys_##name((box)->kernel, (box)->process, (nc_arg[4]){__VA_ARGS__})

int64_t files_open_path(files *box, const char *path, uint32_t flags);
/* Makes or replaces a file as a script would. */
int64_t files_put(files *box, const char *path, const char *text);
/* These give an error's name in place of the text, which lasts until the next call. */
nacre_str files_get(files *box, const char *path);
nacre_str files_names(files *box, const char *path); /* each followed by a space */
const char *files_error_name(int64_t result);

/* Writes the path of a new, empty folder. */
void scratch_make(char path[256]);
void scratch_remove(const char *path);
/* Makes a file, or a folder if `text` is NULL, or a link if it begins with "->". */
void scratch_put(const char *folder, const char *name, const char *text);

#endif
