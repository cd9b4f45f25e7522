/* -i inplace. Output goes to a new file beside the old, which it replaces only once it is whole. */
#include <stdio.h>

#include "awk/input.h"
#include "awk/variables.h"
#include "common/command.h"

static int enable_slot = -1, real_stdout;
static char *target, *temporary;

void enable_inplace(void) {
    enable_slot = find_or_add_global("inplace::enable");
    assign(&globals[enable_slot], from_number(1));
    find_or_add_global("inplace::suffix");
    find_or_add_global("INPLACE_SUFFIX");
}

void begin_inplace(const char *path) {
    if (enable_slot < 0) return;
    end_inplace(true);
    if (!is_true(globals[enable_slot])) return;
    struct stat status;
    if (nc_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        warning("inplace::begin: disabling in-place editing for invalid FILENAME `%s'", path);
        return;
    }
    char *name = nc_format("%s.gawk.XXXXXX", path);
    int fd = mkstemp(name);
    if (fd < 0) fatal("inplace::begin: mkstemp(`%s') failed (%s)", name, strerror(errno));
    fchmod(fd, status.st_mode & 07777);
    nc_flush();
    real_stdout = fcntl(1, F_DUPFD_CLOEXEC, 3);
    dup2(fd, 1);
    close(fd);
    target = nc_duplicate(path, strlen(path)), temporary = name;
}

static bool keep_backup(void) {
    value suffix = globals[find_global("inplace::suffix")];
    string *text = to_string(is_true(suffix) ? suffix : globals[find_global("INPLACE_SUFFIX")]);
    char *backup = nc_format("%s%s", target, text->text);
    bool is_kept = !text->len || rename(target, backup) == 0;
    free(backup);
    release_string(text);
    return is_kept;
}

void end_inplace(bool succeeded) {
    if (!temporary) return;
    if (succeeded) nc_flush();
    nc_stdout.at = nc_stdout.start;
    dup2(real_stdout, 1);
    close(real_stdout);
    char *name = temporary;
    temporary = NULL;
    int error = succeeded && !(keep_backup() && rename(name, target) == 0) ? errno : 0;
    if (!succeeded || error) unlink(name);
    if (error) fatal("inplace::end: cannot replace `%s' (%s)", target, strerror(error));
    free(name), free(target);
}
