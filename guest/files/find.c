/* find: search for files. */
#include "files/find.h"

nc_find_state nc_find = {.max_depth = INT64_MAX, .regex_dialect = NC_REGEX_EMACS};

static bool report(const char *path) {
    return !(nc_find.ignores_vanished && errno == ENOENT) && nc_fail_errno("%s", nc_quote_value(path));
}

const struct stat *nc_find_status(nc_walk *file) {
    const struct stat *status = nc_walk_stat(file);
    if (!status) report(file->path);
    return status;
}

static bool is_on_other_device(nc_walk *file) {
    static dev_t device;
    const struct stat *status = nc_find.stays_on_device ? nc_walk_stat(file) : NULL;
    if (status && !file->depth) device = status->st_dev;
    return status && status->st_dev != device;
}

static bool is_due(nc_walk *file) {
    switch (file->event) {
    case NC_WALK_ENTER:
        file->skip = (int64_t)file->depth >= nc_find.max_depth || is_on_other_device(file);
        return file->skip || !nc_find.is_depth_first;
    case NC_WALK_UNREADABLE: return report(file->path), nc_find.is_depth_first;
    case NC_WALK_LEAVE: return nc_find.is_depth_first;
    case NC_WALK_MISSING: return report(file->path);
    case NC_WALK_LOOP:
        return nc_fail("File system loop detected; %s is part of the same file system loop as %s.",
                       nc_quote_value(file->path), nc_quote_value(nc_duplicate(file->path, file->loop_len)));
    default: return true;
    }
}

static void search(const char *root, nc_find_node *expression) {
    for (nc_walk file = {root, nc_find.follow}; !nc_find.is_quitting && nc_walk_next(&file);) {
        if (!is_due(&file) || (int64_t)file.depth < nc_find.min_depth) continue;
        if ((!expression || nc_find_evaluate(expression, &file)) && !nc_find.has_action && !nc_find.is_quitting)
            nc_put_line(file.path, '\n');
    }
}

static void search_listed(nc_find_node *expression) {
    nc_reader in;
    if (!nc_reader_try_open(&in, nc_find.roots_file))
        nc_die_errno("cannot open %s for reading", nc_quote_value(nc_find.roots_file));
    for (nc_span root; nc_read_line(&in, &root, 0);) search(root.ptr, expression);
    nc_reader_close(&in);
}

static char **take_leading_options(char **words) {
    for (; *words; words++) {
        if (nc_equal(*words, "--")) return words + 1;
        if (nc_equal(*words, "-P"))
            nc_find.follow = NC_FOLLOW_NONE;
        else if (nc_equal(*words, "-H"))
            nc_find.follow = NC_FOLLOW_ROOT;
        else if (nc_equal(*words, "-L"))
            nc_find.follow = NC_FOLLOW_ALL;
        else if (!nc_starts_with(*words, "-O"))
            break; /* how hard to optimise, which changes no result */
    }
    return words;
}

static bool begins_expression(const char *word) {
    return (word[0] == '-' && word[1]) || nc_equal(word, "(") || nc_equal(word, "!");
}

static int find_main(nc_args *args) {
    char **roots = take_leading_options(args->argv + 1), **end = roots;
    while (*end && !begins_expression(*end)) end++;
    nc_find.words = end;
    nc_find.started = nc_find.day_end = nc_current_time();
    nc_find_node *expression = nc_find_parse();
    if (nc_find.has_delete && nc_find.has_prune && !nc_find.was_depth_asked)
        nc_die("The -delete action automatically turns on -depth, but -prune does nothing when -depth is in effect.  "
               "If you want to carry on anyway, just explicitly use the -depth option.");
    if (nc_find.roots_file && end > roots)
        nc_die("extra operand %s\nfind: file operands cannot be combined with -files0-from", nc_quote_value(*roots));
    if (nc_find.roots_file)
        search_listed(expression);
    else if (roots == end)
        search(".", expression);
    for (; roots < end; roots++) search(*roots, expression);
    nc_find_finish();
    return nc_status;
}

static const char usage[] =
    "[-H | -L | -P] [PATH]... [EXPRESSION]\n"
    "Print each file under PATH (by default .) for which EXPRESSION is true. N may be +N or -N.\n"
    "Operators: ( EXPR )  ! EXPR  -not EXPR  EXPR -a EXPR  EXPR -o EXPR  EXPR , EXPR\n"
    "Options:   -maxdepth N  -mindepth N  -depth  -xdev  -follow  -daystart  -regextype TYPE  -files0-from FILE\n"
    "Tests:     -name -iname -path -ipath -lname -ilname PATTERN  -regex -iregex REGEX  -type -xtype [fdlpc]\n"
    "           -size N[bcwkMG]  -empty  -perm [-/]MODE  -readable  -writable  -executable  -links N  -inum N\n"
    "           -mtime -atime -ctime -mmin -amin -cmin -used N  -newer -anewer -cnewer -samefile FILE\n"
    "           -newerXY REFERENCE (-newermt DATE)  -user -group NAME  -uid -gid N  -nouser  -nogroup  -true  -false\n"
    "Actions:   -print  -print0  -printf FORMAT  -ls  -fprint -fprint0 -fls FILE  -fprintf FILE FORMAT\n"
    "           -exec -execdir COMMAND ;  -exec -execdir COMMAND {} +  -ok -okdir COMMAND ;  -delete  -prune  -quit\n";

NC_COMMAND("find", find_main, NULL, usage);
