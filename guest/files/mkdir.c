/* mkdir: make folders. */
#include "files/files.h"

static const nc_option options[] = {
    {'m', "mode", NC_VALUE}, {'p', "parents"}, {'v', "verbose"}, {'Z', "context", NC_UNSUPPORTED}, {0}};

static bool makes_parents, is_verbose;

/* `mode` is exact, or -1 to leave it to the umask. */
static bool make(const char *path, int mode, bool is_parent) {
    if (mkdir(path, 0777) == 0) {
        if (is_verbose) nc_printf("mkdir: created directory %s\n", nc_quote(path));
        return mode < 0 || chmod(path, (mode_t)mode) == 0 ||
               nc_fail_errno("cannot set permissions of %s", nc_quote_value(path));
    }
    int error = errno;
    if (makes_parents && nc_is_folder(path)) return true;
    errno = is_parent && error == EEXIST && errno == ENOTDIR ? ENOTDIR : error;
    return nc_fail_errno("cannot create directory %s", nc_quote_value(path));
}

static bool make_parents(char *path) {
    int mode = nc_umask() & 0300 ? (int)(0777 & ~nc_umask()) | 0300 : -1;
    bool is_made = true;
    for (char *at = path + strspn(path, "/"); is_made && (at = strchr(at, '/')) && at[strspn(at, "/")];
         at += strspn(at, "/")) {
        *at = 0;
        is_made = make(path, mode, true);
        *at = '/';
    }
    return is_made;
}

static int mkdir_main(nc_args *args) {
    const char *change = NULL;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'm') change = args->value;
        makes_parents |= option == 'p';
        is_verbose |= option == 'v';
    }
    nc_expect_operands(args, 1, -1);
    mode_t mode = S_IFDIR | 0777;
    if (change && !nc_change_mode(&mode, change, nc_umask())) nc_die("invalid mode %s", nc_quote_value(change));
    for (int i = 0; i < args->count; i++)
        if (!makes_parents || make_parents(args->operands[i]))
            make(args->operands[i], change ? (int)(mode & 07777) : -1, false);
    return nc_status;
}

static const char usage[] = "[OPTION]... DIRECTORY...\n"
                            "Create each DIRECTORY.\n"
                            "  -m, --mode=MODE  set its mode, as chmod does\n"
                            "  -p, --parents    create its parents too, and accept one that exists\n"
                            "  -v, --verbose    name each directory created\n";

NC_COMMAND("mkdir", mkdir_main, options, usage);
