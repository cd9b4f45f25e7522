/* mktemp: make a file or folder with a new name. */
#include "files/files.h"
#include "posix/posix.h"

enum { SUFFIX = NC_LONG, TMPDIR, ATTEMPTS = 1000 };

static const nc_option options[] = {{'d', "directory"},
                                    {'u', "dry-run"},
                                    {'q', "quiet"},
                                    {SUFFIX, "suffix", NC_VALUE},
                                    {'p', NULL, NC_VALUE},
                                    {TMPDIR, "tmpdir", NC_OPTIONAL},
                                    {'t'},
                                    {0}};

static bool is_folder, is_dry_run, is_quiet, uses_folder, is_bare_name;
static const char *folder, *suffix;

static bool create(const char *path) {
    if (!is_dry_run) return (is_folder ? mkdir(path, 0700) : open(path, O_RDWR | O_CREAT | O_EXCL, 0600)) >= 0;
    if (lstat(path, &(struct stat){0}) == 0) errno = EEXIST;
    return errno == ENOENT;
}

static char *place(char *name) {
    if (!uses_folder) return name;
    const char *variable = getenv("TMPDIR");
    if (is_bare_name && strchr(name, '/'))
        nc_die("invalid template, %s, contains directory separator", nc_quote_value(name));
    if (*name == '/') nc_die("invalid template, %s; with --tmpdir, it may not be absolute", nc_quote_value(name));
    if (variable && *variable && (is_bare_name || !folder || !*folder)) folder = variable;
    return nc_join_path(folder && *folder ? folder : "/tmp", name);
}

static int make_from(const char *pattern) {
    size_t end = strlen(pattern), count = 0;
    if (suffix && (!end || pattern[end - 1] != 'X'))
        nc_die("with --suffix, template %s must end in X", nc_quote_value(pattern));
    if (strchr(pattern, 'X')) end = (size_t)(strrchr(pattern, 'X') - pattern) + 1;
    while (count < end && pattern[end - count - 1] == 'X') count++;
    char *name = nc_format("%s%s", pattern, suffix ? suffix : "");
    if (strchr(name + end, '/')) nc_die("invalid suffix %s, contains directory separator", nc_quote_value(name + end));
    if (count < 3) nc_die("too few X's in template %s", nc_quote_value(name));
    char *path = place(name), *random = path + strlen(path) - strlen(name + end) - count;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        nc_fill_with_random_letters(random, count);
        if (create(path)) return nc_put_line(path, '\n'), 0;
        if (errno != EEXIST) break;
    }
    memset(random, 'X', count);
    if (!is_quiet)
        nc_warn_errno("failed to create %s via template %s", is_folder ? "directory" : "file", nc_quote_value(path));
    return 1;
}

static int mktemp_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'd': is_folder = true; break;
        case 'u': is_dry_run = true; break;
        case 'q': is_quiet = true; break;
        case 't': is_bare_name = uses_folder = true; break;
        case SUFFIX: suffix = args->value; break;
        default: folder = args->value, uses_folder = true;
        }
    }
    if (args->count > 1) nc_die_usage("too many templates");
    uses_folder |= !args->count;
    return make_from(args->count ? args->operands[0] : "tmp.XXXXXXXXXX");
}

static const char usage[] =
    "[OPTION]... [TEMPLATE]\n"
    "Create a file with a new name, and print the name. TEMPLATE needs at least three X's in a row.\n"
    "  -d, --directory         create a directory\n"
    "  -u, --dry-run           create nothing\n"
    "  -q, --quiet             do not report a failure\n"
    "      --suffix=SUFFIX     add SUFFIX to TEMPLATE\n"
    "  -p DIR, --tmpdir[=DIR]  put it in DIR, $TMPDIR or /tmp (the default with no TEMPLATE)\n"
    "  -t                      put it in $TMPDIR, DIR or /tmp\n";

NC_COMMAND("mktemp", mktemp_main, options, usage);
