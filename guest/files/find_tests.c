/* find's options and tests. */
#include <ctype.h>

#include "common/glob.h"
#include "files/find.h"
#include "posix/posix.h"

enum { MINUTE = 60, DAY = 86400 };
#define SECOND 1000000000LL

static int variant_of(const nc_find_node *node) { return node->primary->variant; }

static _Noreturn void refuse_argument(const nc_find_node *node) {
    nc_die("invalid argument `%s' to `%s'", node->text, node->word);
}

/* Options */

static void parse_depth_limit(nc_find_node *node) {
    const char *text = nc_find_argument(node);
    if (!isdigit((unsigned char)*text) ||
        !nc_parse_integer(variant_of(node) ? &nc_find.max_depth : &nc_find.min_depth, text))
        nc_die("Expected a positive decimal integer argument to %s, but got %s", node->word, nc_quote_value(text));
}

static void parse_switch(nc_find_node *node) {
    switch (variant_of(node)) {
    case 'd': nc_find.is_depth_first = nc_find.was_depth_asked = true; break;
    case 'x': nc_find.stays_on_device = true; break;
    case 'L': nc_find.follow = NC_FOLLOW_ALL; break;
    case 'i':
    case 'I': nc_find.ignores_vanished = variant_of(node) == 'i'; break;
    case '0': nc_find.roots_file = nc_find_argument(node); break;
    case 's': nc_read_time(&nc_find.day_end, "00:00 tomorrow", nc_find.started); break;
    default: nc_die("%s is not supported in this sandbox", node->word);
    }
}

static void parse_regex_type(nc_find_node *node) {
    static const struct {
        const char *name;
        unsigned dialect;
    } types[] = {{"findutils-default", NC_REGEX_EMACS},
                 {"ed", NC_REGEX_BASIC},
                 {"emacs", NC_REGEX_EMACS},
                 {"gnu-awk", NC_REGEX_AWK},
                 {"grep", NC_REGEX_BASIC},
                 {"posix-awk", NC_REGEX_AWK},
                 {"awk", NC_REGEX_AWK},
                 {"posix-basic", NC_REGEX_BASIC},
                 {"posix-egrep", NC_REGEX_EXTENDED},
                 {"egrep", NC_REGEX_EXTENDED},
                 {"posix-extended", NC_REGEX_EXTENDED},
                 {"posix-minimal-basic", NC_REGEX_BASIC},
                 {"sed", NC_REGEX_BASIC}};
    const char *name = nc_find_argument(node);
    nc_buffer known = {0};
    for (size_t i = 0; i < NC_COUNT(types); i++) {
        nc_find.regex_dialect = types[i].dialect;
        if (nc_equal(name, types[i].name)) return;
        nc_buffer_addf(&known, "%s%s", i ? ", " : "", nc_quote_value(types[i].name));
    }
    nc_die("Unknown regular expression type %s; valid types are %s.", nc_quote_value(name), nc_buffer_string(&known));
}

/* Names */

static void parse_text(nc_find_node *node) { node->text = nc_find_argument(node); }

static bool test_name(nc_find_node *node, nc_walk *file) {
    char *name = file->depth ? NULL : nc_base_name(file->path);
    bool matches = nc_glob_matches(node->text, name ? name : file->name, variant_of(node));
    free(name);
    return matches;
}

static bool test_path(nc_find_node *node, nc_walk *file) {
    return nc_glob_matches(node->text, file->path, variant_of(node));
}

static bool test_link_name(nc_find_node *node, nc_walk *file) {
    char *target = file->type == NC_TYPE_SYMLINK ? nc_link_target(file->path) : NULL;
    bool matches = target && nc_glob_matches(node->text, target, variant_of(node));
    free(target);
    return matches;
}

static void parse_regex(nc_find_node *node) {
    const char *pattern = nc_find_argument(node), *error;
    node->regex = nc_regex_compile(pattern, strlen(pattern),
                                   nc_find.regex_dialect | NC_REGEX_WHOLE | (unsigned)variant_of(node), &error);
    if (!node->regex) nc_die("failed to compile regular expression '%s': %s", pattern, error);
}

static bool test_regex(nc_find_node *node, nc_walk *file) {
    return nc_regex_test(node->regex, file->path, strlen(file->path));
}

/* Types and permissions */

char nc_find_type_letter(mode_t mode) { return "UpcUdUbUfUlUsUUU"[mode >> 12 & 15]; }

static void parse_types(nc_find_node *node) {
    const char *at = node->text = nc_find_argument(node), *word = node->word;
    if (!*at) nc_die("Arguments to %s should contain at least one letter", word);
    for (;; at += 2) {
        if (!*at) nc_die("Last file type in list argument to %s is missing, i.e., list is ending on: ','", word);
        if (!strchr("bcdpfls", *at)) nc_die("Unknown argument to %s: %c", word, *at);
        if (strchr(node->text, *at) < at) nc_die("Duplicate file type '%c' in the argument list to %s.", *at, word);
        if (!at[1]) return;
        if (at[1] != ',') nc_die("Must separate multiple arguments to %s using: ','", word);
    }
}

static bool test_type(nc_find_node *node, nc_walk *file) { return strchr(node->text, "?fdlpc"[file->type]); }

/* The type that -type would not see: behind a link, or of a link that is being followed. */
static bool test_other_type(nc_find_node *node, nc_walk *file) {
    struct stat status;
    bool follows = nc_find.follow == NC_FOLLOW_ALL || (nc_find.follow == NC_FOLLOW_ROOT && !file->depth);
    if ((follows ? lstat : stat)(file->path, &status) != 0) return test_type(node, file);
    return strchr(node->text, nc_find_type_letter(status.st_mode));
}

static void parse_permissions(nc_find_node *node) {
    const char *text = nc_find_argument(node);
    mode_t file = S_IFREG, folder = S_IFDIR;
    node->comparison = *text == '-' || *text == '/' ? *text : '=';
    const char *change = text + (node->comparison != '=');
    if ((*text == '+' && isdigit((unsigned char)text[1])) || !nc_change_mode(&file, change, 0) ||
        !nc_change_mode(&folder, change, 0))
        nc_die("invalid mode %s", nc_quote_value(text));
    node->number = file & 07777, node->unit = folder & 07777;
}

static bool test_permissions(nc_find_node *node, nc_walk *file) {
    const struct stat *status = nc_find_status(file);
    if (!status) return false;
    int64_t wanted = S_ISDIR(status->st_mode) ? node->unit : node->number, mode = status->st_mode & 07777;
    if (node->comparison == '/') return !wanted || (mode & wanted);
    return (node->comparison == '-' ? mode & wanted : mode) == wanted;
}

static bool test_access(nc_find_node *node, nc_walk *file) { return access(file->path, variant_of(node)) == 0; }
static bool test_constant(nc_find_node *node, nc_walk *file) { return (void)file, node->number; }

static bool test_empty(nc_find_node *node, nc_walk *file) {
    (void)node;
    if (file->type == NC_TYPE_FILE) return nc_find_status(file) && !file->status.st_size;
    nc_buffer entries = {0};
    bool is_empty = file->type == NC_TYPE_DIRECTORY && nc_list_folder(&entries, file->path) && !entries.len;
    free(entries.ptr);
    return is_empty;
}

/* Numbers */

/* Takes an argument and its sign, and returns what follows the sign. */
static const char *take_signed(nc_find_node *node) {
    const char *text = node->text = nc_find_argument(node);
    node->comparison = *text == '+' || *text == '-' ? *text : '=';
    return text + (node->comparison != '=');
}

static bool compare(const nc_find_node *node, int64_t value) {
    return node->comparison == '+'   ? value > node->number
           : node->comparison == '-' ? value < node->number
                                     : value == node->number;
}

static void parse_number(nc_find_node *node) {
    if (!nc_parse_integer(&node->number, take_signed(node)) || node->number < 0) refuse_argument(node);
}

static bool test_number(nc_find_node *node, nc_walk *file) {
    const struct stat *status = nc_find_status(file);
    return status && compare(node, variant_of(node) == 'i'   ? (int64_t)status->st_ino
                                   : variant_of(node) == 'l' ? (int64_t)status->st_nlink
                                                             : NC_USER_ID);
}

static void parse_owner(nc_find_node *node) {
    const char *name = nc_find_argument(node);
    int64_t id = NC_USER_ID;
    if (nc_equal(name, "root"))
        id = 0;
    else if (!nc_equal(name, NC_USER_NAME) && !nc_parse_integer(&id, name))
        nc_die("%s is not the name of %s", nc_quote_value(name),
               variant_of(node) ? "an existing group" : "a known user");
    node->number = id == NC_USER_ID;
}

static void parse_size(nc_find_node *node) {
    static const char letters[] = "bcwkMG";
    static const int64_t units[] = {512, 1, 2, 1 << 10, 1 << 20, 1 << 30};
    const char *digits = take_signed(node);
    if (!*node->text) nc_die("invalid null argument to -size");
    char last = node->text[strlen(node->text) - 1], *end;
    const char *letter = isdigit((unsigned char)last) ? letters : strchr(letters, last);
    if (!letter) nc_die("invalid -size type `%c'", last);
    node->unit = units[letter - letters];
    node->number = strtoll(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || (*end && end[1])) nc_die("Invalid argument `%s' to -size", node->text);
}

static bool test_size(nc_find_node *node, nc_walk *file) {
    return nc_find_status(file) && compare(node, (file->status.st_size + node->unit - 1) / node->unit);
}

/* Times */

static struct timespec time_of(const struct stat *status, int letter) {
    return letter == 'a' ? status->st_atim : letter == 'c' ? status->st_ctim : status->st_mtim;
}

static void parse_age(nc_find_node *node) {
    char *end;
    const char *digits = take_signed(node);
    double amount = strtod(digits, &end);
    if (end == digits || *end || !(amount >= 0)) refuse_argument(node);
    node->unit = variant_of(node) * SECOND;
    amount *= (double)node->unit;
    node->number = (int64_t)NC_MIN(amount, 9e18);
    node->time = nc_find.day_end;
}

static int64_t nanoseconds_between(struct timespec early, struct timespec late) {
    return NC_MAX(NC_MIN(late.tv_sec - early.tv_sec, 9000000000), -9000000000) * SECOND + late.tv_nsec - early.tv_nsec;
}

/* Days are rounded down and minutes up: -mtime 1 is from 24 to 48 hours, and -mmin 1 from 0 to 60 seconds. */
static bool test_age(nc_find_node *node, nc_walk *file) {
    const struct stat *status = nc_find_status(file);
    if (!status) return false;
    bool is_use = node->word[1] == 'u';
    int64_t age = is_use ? nanoseconds_between(status->st_ctim, status->st_atim)
                         : nanoseconds_between(time_of(status, node->word[1]), node->time);
    int64_t upper = node->number + (variant_of(node) == DAY && !is_use ? node->unit : 0);
    if (is_use && age < 0) return false;
    if (node->comparison == '-') return age < node->number;
    return node->comparison == '+' ? age > upper : age >= upper - node->unit && age < upper;
}

static void parse_reference(nc_find_node *node) {
    const char *path = nc_find_argument(node);
    if ((nc_find.follow == NC_FOLLOW_NONE || stat(path, &node->reference) != 0) && lstat(path, &node->reference) != 0)
        nc_die_errno("%s", nc_quote_value(path));
    node->time = node->reference.st_mtim;
    node->unit = variant_of(node);
}

static void parse_newer(nc_find_node *node) {
    const char *letters = node->word + strlen("-newer");
    if (strchr(letters, 'B')) nc_die("This system does not provide a way to find the birth time of a file.");
    if (!strchr("acm", letters[0]) || !strchr("acmt", letters[1])) nc_die("invalid predicate `%s'", node->word);
    if (!*nc_find.words) nc_die("The %s test needs an argument", nc_quote_value(node->word));
    if (letters[1] != 't') {
        parse_reference(node);
        node->time = time_of(&node->reference, letters[1]);
    } else if (!nc_read_time(&node->time, node->text = nc_find_argument(node), nc_find.started)) {
        nc_die("I cannot figure out how to interpret %s as a date or time", nc_quote_value(node->text));
    }
    node->unit = (unsigned char)letters[0];
}

static bool test_newer(nc_find_node *node, nc_walk *file) {
    return nc_find_status(file) && nc_compare_times(time_of(&file->status, (int)node->unit), node->time) > 0;
}

static bool test_same_file(nc_find_node *node, nc_walk *file) {
    return nc_find_status(file) && nc_same_file(&file->status, &node->reference);
}

const nc_find_primary nc_find_tests[] = {
    {"maxdepth", parse_depth_limit, NULL, true},
    {"mindepth", parse_depth_limit},
    {"depth", parse_switch, NULL, 'd'},
    {"d", parse_switch, NULL, 'd'},
    {"xdev", parse_switch, NULL, 'x'},
    {"mount", parse_switch, NULL, 'x'},
    {"follow", parse_switch, NULL, 'L'},
    {"daystart", parse_switch, NULL, 's'},
    {"ignore_readdir_race", parse_switch, NULL, 'i'},
    {"noignore_readdir_race", parse_switch, NULL, 'I'},
    {"files0-from", parse_switch, NULL, '0'},
    {"regextype", parse_regex_type},
    {"noleaf"},
    {"nowarn"},
    {"warn"},
    {"fstype", parse_switch},
    {"context", parse_switch},
    {"true"},
    {"false", NULL, test_constant},
    {"name", parse_text, test_name},
    {"iname", parse_text, test_name, NC_GLOB_CASEFOLD},
    {"path", parse_text, test_path},
    {"ipath", parse_text, test_path, NC_GLOB_CASEFOLD},
    {"wholename", parse_text, test_path},
    {"iwholename", parse_text, test_path, NC_GLOB_CASEFOLD},
    {"lname", parse_text, test_link_name},
    {"ilname", parse_text, test_link_name, NC_GLOB_CASEFOLD},
    {"regex", parse_regex, test_regex},
    {"iregex", parse_regex, test_regex, NC_REGEX_ICASE},
    {"type", parse_types, test_type},
    {"xtype", parse_types, test_other_type},
    {"perm", parse_permissions, test_permissions},
    {"readable", NULL, test_access, R_OK},
    {"writable", NULL, test_access, W_OK},
    {"executable", NULL, test_access, X_OK},
    {"empty", NULL, test_empty},
    {"size", parse_size, test_size},
    {"inum", parse_number, test_number, 'i'},
    {"links", parse_number, test_number, 'l'},
    {"uid", parse_number, test_number},
    {"gid", parse_number, test_number},
    {"user", parse_owner, test_constant},
    {"group", parse_owner, test_constant, true},
    {"nouser", NULL, test_constant},
    {"nogroup", NULL, test_constant},
    {"atime", parse_age, test_age, DAY},
    {"ctime", parse_age, test_age, DAY},
    {"mtime", parse_age, test_age, DAY},
    {"used", parse_age, test_age, DAY},
    {"amin", parse_age, test_age, MINUTE},
    {"cmin", parse_age, test_age, MINUTE},
    {"mmin", parse_age, test_age, MINUTE},
    {"newer", parse_reference, test_newer, 'm'},
    {"anewer", parse_reference, test_newer, 'a'},
    {"cnewer", parse_reference, test_newer, 'c'},
    {"newerXY", parse_newer, test_newer},
    {"samefile", parse_reference, test_same_file},
    {0},
};
