/* touch: set the times of files. */
#include "files/files.h"

static const nc_option options[] = {{'a'},
                                    {'c', "no-create"},
                                    {'d', "date", NC_VALUE},
                                    {'f'},
                                    {'h', "no-dereference"},
                                    {'m'},
                                    {'r', "reference", NC_VALUE},
                                    {'t', NULL, NC_VALUE},
                                    {NC_LONG, "time", NC_VALUE},
                                    {0}};

static struct timespec times[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
static bool may_create = true, follows_links = true;

static struct timespec read_date(const char *text, const char *as_given, struct timespec now) {
    struct timespec time;
    if (!text || !nc_read_time(&time, text, now)) nc_die("invalid date format %s", nc_quote_value(as_given));
    return time;
}

/* Spells out [[CC]YY]MMDDhhmm[.ss], or returns NULL. */
static char *spell_stamp(const char *stamp) {
    size_t len = strspn(stamp, "0123456789");
    const char *seconds = stamp[len] == '.' ? stamp + len + 1 : stamp[len] ? "" : "00";
    if ((len != 8 && len != 10 && len != 12) || strspn(seconds, "0123456789") != 2 || strlen(seconds) != 2) return NULL;
    nc_buffer text = {0};
    if (len == 8) nc_add_time(&text, "%Y", nc_current_time());
    if (len == 10) nc_buffer_adds(&text, strncmp(stamp, "69", 2) >= 0 ? "19" : "20");
    const char *rest = stamp + len - 8;
    nc_buffer_addf(&text, "%.*s-%.2s-%.2s %.2s:%.2s:%s", (int)len - 8, stamp, rest, rest + 2, rest + 4, rest + 6,
                   nc_equal(seconds, "60") ? "59 1 second" : seconds);
    return nc_buffer_string(&text);
}

static void choose_times(const char *stamp, const char *model, const char *date) {
    struct stat status;
    if (stamp && (model || date)) nc_die_usage("cannot specify times from more than one source");
    if (!stamp && !model && !date) return;
    times[0] = times[1] = nc_current_time();
    if (model && (follows_links ? stat : lstat)(model, &status) != 0)
        nc_die_errno("failed to get attributes of %s", nc_quote(model));
    if (model) times[0] = status.st_atim, times[1] = status.st_mtim;
    for (int i = 0; i < 2 && (stamp || date); i++)
        times[i] = read_date(stamp ? spell_stamp(stamp) : date, stamp ? stamp : date, times[i]);
}

static void touch(const char *path) {
    int flags = follows_links ? 0 : AT_SYMLINK_NOFOLLOW;
    if (nc_equal(path, "-")) path = "/dev/stdout";
    if (utimensat(AT_FDCWD, path, times, flags) == 0 || (errno == ENOENT && !may_create)) return;
    bool can_create = may_create && follows_links;
    if (can_create && errno == ENOENT) {
        int fd = open(path, O_WRONLY | O_CREAT, 0666);
        if (fd >= 0 && close(fd) == 0 && utimensat(AT_FDCWD, path, times, flags) == 0) return;
        if (errno == EISDIR) errno = ENOENT, can_create = false;
    }
    nc_fail_errno("%s %s", can_create ? "cannot touch" : "setting times of", nc_quote(path));
}

static int touch_main(nc_args *args) {
    static const char *const kinds[] = {"atime", "access", "use", "mtime", "modify", NULL};
    const char *stamp = NULL, *model = NULL, *date = NULL;
    bool sets_access = false, sets_modification = false;
    for (int option; (option = nc_next_option(args));) {
        switch (option == NC_LONG ? "aaamm"[nc_choose("--time", args->value, kinds)] : option) {
        case 'a': sets_access = true; break;
        case 'm': sets_modification = true; break;
        case 'c': may_create = false; break;
        case 'h': follows_links = false; break;
        case 'd': date = args->value; break;
        case 'r': model = args->value; break;
        case 't': stamp = args->value;
        }
    }
    choose_times(stamp, model, date);
    if (sets_access != sets_modification) times[sets_access].tv_nsec = UTIME_OMIT;
    if (!args->count) nc_die_usage("missing file operand");
    for (int i = 0; i < args->count; i++) touch(args->operands[i]);
    return nc_status;
}

static const char usage[] = "[OPTION]... FILE...\n"
                            "Set each FILE's times to now, creating it if need be.\n"
                            "  -a, -m, --time=WORD   set only the access time, or only the modification time\n"
                            "  -c, --no-create       create no files\n"
                            "  -d, --date=STRING     use this time, as date -d reads it\n"
                            "  -h, --no-dereference  change a symbolic link itself\n"
                            "  -r, --reference=FILE  use this file's times\n"
                            "  -t STAMP              use [[CC]YY]MMDDhhmm[.ss]\n";

NC_COMMAND("touch", touch_main, options, usage);
