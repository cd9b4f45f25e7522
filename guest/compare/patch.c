/* patch: apply a diff. There is no terminal, so each question gets its default answer. */
#include <stdio.h>

#include "common/walk.h"
#include "compare/patch.h"

enum { DRY_RUN = NC_LONG, BINARY, BACKUP_IF_MISMATCH, NO_BACKUP_IF_MISMATCH, REJECT_FORMAT, VERBOSE, REFUSED };

static const nc_option options[] = {{'b', "backup"},
                                    {'B', "prefix", NC_VALUE},
                                    {'c', "context"},
                                    {'d', "directory", NC_VALUE},
                                    {'D', "ifdef", NC_UNSUPPORTED},
                                    {'e', "ed", NC_UNSUPPORTED},
                                    {'E', "remove-empty-files"},
                                    {'f', "force"},
                                    {'F', "fuzz", NC_VALUE},
                                    {'g', "get", NC_UNSUPPORTED},
                                    {'i', "input", NC_VALUE},
                                    {'l', "ignore-whitespace"},
                                    {'n', "normal"},
                                    {'N', "forward"},
                                    {'o', "output", NC_VALUE},
                                    {'p', "strip", NC_VALUE},
                                    {'r', "reject-file", NC_VALUE},
                                    {'R', "reverse"},
                                    {'s', "quiet"},
                                    {'s', "silent"},
                                    {'t', "batch"},
                                    {'T', "set-time", NC_UNSUPPORTED},
                                    {'u', "unified"},
                                    {'v'},
                                    {'V', "version-control", NC_VALUE},
                                    {'Y', "basename-prefix", NC_VALUE},
                                    {'z', "suffix", NC_VALUE},
                                    {'Z', "set-utc", NC_UNSUPPORTED},
                                    {DRY_RUN, "dry-run"},
                                    {BINARY, "binary"},
                                    {BACKUP_IF_MISMATCH, "backup-if-mismatch"},
                                    {NO_BACKUP_IF_MISMATCH, "no-backup-if-mismatch"},
                                    {REJECT_FORMAT, "reject-format", NC_VALUE},
                                    {VERBOSE, "verbose"},
                                    {REFUSED, "merge", NC_UNSUPPORTED},
                                    {REFUSED, "posix", NC_UNSUPPORTED},
                                    {REFUSED, "quoting-style", NC_UNSUPPORTED},
                                    {REFUSED, "read-only", NC_UNSUPPORTED},
                                    {0}};

typedef enum { NUMBERED_IF_ANY, NUMBERED, SIMPLE } backup_style;
typedef NC_LIST(char *) name_set;

static bool is_dry, is_forced, is_batch, is_forward_only, is_reversed, is_silent, is_verbose;
static bool ignores_space, removes_empty, backs_up, backs_up_mismatch = true;
static int most_fuzz = 2;
static const char *patch_name = "-", *given_file, *output_name, *reject_name, *backup_prefix, *backup_base_prefix,
                  *backup_suffix;
static backup_style backups;
static patch_format reject_format;
static nc_writer *talk = &nc_stdout;
static name_set backed_up, written_to;

/* One section, on its way to a file. */
typedef struct {
    patch_section section;
    patch_target target;
    const char *source, *destination;
    struct stat status;
    bool exists, is_skipped, is_inexact;
    int failures;
    nc_buffer rejects;
} job;

#define say(...) nc_writef(talk, __VA_ARGS__)

void nc_patch_die(const char *format, ...) {
    nc_buffer text = {0};
    va_list args;
    va_start(args, format);
    nc_buffer_addv(&text, format, args);
    va_end(args);
    nc_writer_flush(talk);
    nc_die("**** %s", nc_buffer_string(&text));
}

static const char *shown(const char *name) { return nc_quote_if_needed(name); }

static _Noreturn void die_over(const char *action, const char *name) {
    nc_patch_die("Can't %s %s : %s", action, shown(name), strerror(errno));
}

/* Returns whether the name is new to the set. */
static bool remember(name_set *set, const char *name) {
    for (size_t i = 0; i < set->count; i++)
        if (nc_equal(set->items[i], name)) return false;
    NC_APPEND(*set, nc_duplicate(name, strlen(name)));
    return true;
}

/* Files */

static nc_span read_whole(const char *path, const char *action) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) die_over(action, path);
    nc_span text = nc_read_rest(&in);
    if (in.error) errno = in.error, die_over("read", path);
    if (in.fd) close(in.fd);
    return text;
}

static void make_parents(const char *path) {
    char *copy = nc_duplicate(path, strlen(path));
    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') *slash = 0, mkdir(copy, 0777);
    free(copy);
}

/* The old contents stay until the new are whole. */
static void replace(const char *path, nc_span text, mode_t mode) {
    make_parents(path);
    char *temporary = nc_format("%s.oXXXXXX", path);
    int fd = mkstemp(temporary);
    if (fd < 0) die_over("create temporary file", temporary);
    int64_t result = nc_write_all(fd, text.ptr, text.len);
    if (result < 0) errno = (int)-result;
    if (result < 0 || close(fd) != 0 || chmod(temporary, mode) != 0 || rename(temporary, path) != 0) {
        int error = errno;
        unlink(temporary);
        errno = error, die_over("write", path);
    }
    free(temporary);
}

/* For rejects and -o: the first write of a run empties the file. */
static void append(const char *path, const nc_buffer *text) {
    int fd = open(path, O_WRONLY | O_CREAT | (remember(&written_to, path) ? O_TRUNC : O_APPEND), 0666);
    if (fd < 0) die_over("create file", path);
    nc_writer out = {.fd = fd, .name = path};
    nc_write(&out, text->ptr, text->len);
    nc_writer_close(&out);
}

static mode_t default_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static char *backup_name(const char *path) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    if (backup_prefix || backup_base_prefix)
        return nc_format("%s%.*s%s%s%s", backup_prefix ? backup_prefix : "", (int)(base - path), path,
                         backup_base_prefix ? backup_base_prefix : "", base, backup_suffix ? backup_suffix : "");
    for (int number = 1; backups != SIMPLE && !backup_suffix; number++) {
        char *name = nc_format("%s.~%d~", path, number);
        bool is_free = access(name, F_OK) != 0;
        if (is_free && (number > 1 || backups == NUMBERED)) return name;
        free(name);
        if (is_free) break;
    }
    return nc_format("%s%s", path, backup_suffix ? backup_suffix : ".orig");
}

static void back_up(const job *j, nc_span original) {
    if (!(backs_up || (backs_up_mismatch && j->is_inexact)) || !remember(&backed_up, j->source)) return;
    char *name = backup_name(j->source);
    replace(name, original, j->exists ? j->status.st_mode & 07777 : default_mode());
    free(name);
}

static void remove_file(const char *path) {
    if (unlink(path) != 0) die_over("remove file", path);
    char *folder = nc_duplicate(path, strlen(path));
    for (char *slash; (slash = strrchr(folder, '/')) && (*slash = 0, rmdir(folder) == 0);) {
    }
    free(folder);
}

/* Choosing the file */

/* A patch may not reach outside the working folder, by name or through a link. */
static bool is_safe(const char *name) {
    char *padded = nc_format("/%s/", name);
    bool is_inside = *name != '/' && !strstr(padded, "/../");
    free(padded);
    char *here = realpath(".", NULL), *folder = nc_duplicate(name, strlen(name)), *real = NULL;
    for (char *slash; is_inside && !real && (slash = strrchr(folder, '/'));) *slash = 0, real = realpath(folder, NULL);
    if (real && here && here[1]) is_inside = nc_starts_with(real, here) && strchr("/", real[strlen(here)]);
    free(here), free(folder), free(real);
    return is_inside;
}

/* Fewest folders, then the shortest last part, then the shortest. */
static uint64_t awkwardness(const char *name) {
    const char *slash = strrchr(name, '/');
    size_t len = strlen(name);
    return (uint64_t)nc_count_byte(name, name + len, '/') << 40 | (uint64_t)strlen(slash ? slash + 1 : name) << 20 |
           len;
}

static const char *best_name(char *const names[3], bool must_exist) {
    const char *best = NULL;
    for (int i = 0; i < (names[0] || names[1] ? 2 : 3); i++) {
        if (!names[i] || (must_exist && lstat(names[i], &(struct stat){0}) != 0)) continue;
        if (!best || awkwardness(names[i]) < awkwardness(best)) best = names[i];
    }
    return best;
}

static void choose_file(job *j) {
    patch_section *s = &j->section;
    for (int i = 0; i < 3 && !given_file; i++) {
        if (!s->names[i] || is_safe(s->names[i])) continue;
        say("Ignoring potentially dangerous file name %s\n", shown(s->names[i]));
        for (int later = 2; later >= i; later--)
            if (s->names[later] && nc_equal(s->names[later], s->names[i])) s->names[later] = NULL;
    }
    int from = j->target.from;
    bool moves = (s->is_rename || s->is_copy) && s->names[0] && s->names[1] && !given_file;
    j->source = given_file ? given_file : best_name(s->names, true);
    if (moves && j->source && access(s->names[from], F_OK) == 0) j->source = s->names[from];
    if (!j->source && (s->presence[0] || s->presence[1])) j->source = best_name(s->names, false);
    j->destination = moves && j->source ? s->names[!from] : j->source;
    j->exists = j->source && lstat(j->source, &j->status) == 0;
}

static void show_leading_text(const patch_reader *in, const patch_section *s) {
    if (s->leading_start == s->body_start) return;
    say("The text leading up to this was:\n--------------------------\n");
    for (int i = s->leading_start; i < s->body_start; i++)
        say("|%.*s", (int)in->text.lines[i].len, in->text.lines[i].ptr);
    say("--------------------------\n");
}

static void report_missing(const patch_reader *in, const patch_section *s) {
    if (!is_silent) {
        say("can't find file to patch at input line %d\n", s->body_start + 1);
        if (s->format != PATCH_NORMAL)
            say("Perhaps you %s -p or --strip option?\n", in->strip < 0 ? "should have used the" : "used the wrong");
    }
    show_leading_text(in, s);
    if (is_forced || is_batch)
        say("No file to patch.  Skipping patch.\n");
    else
        say("File to patch: \nSkip this patch? [y] \n%s", is_silent ? "" : "Skipping patch.\n");
}

/* Ends a line that says why the patch seems reversed. Returns whether to turn it round. */
static bool should_reverse(job *j) {
    bool is_back = j->target.from;
    if (is_forward_only) {
        say("  Skipping patch.\n");
    } else if (is_forced) {
        say("  Applying it anyway.\n");
    } else if (is_batch) {
        say(is_back ? "  Ignoring -R.\n" : "  Assuming -R.\n");
    } else {
        say("  %s -R? [n] \nApply anyway? [n] \n%s", is_back ? "Ignore" : "Assume",
            is_silent ? "" : "Skipping patch.\n");
    }
    j->is_skipped = is_forward_only || !(is_forced || is_batch);
    return !j->is_skipped && !is_forced;
}

static void check_presence(job *j) {
    const patch_presence *presence = j->section.presence;
    int from = j->target.from;
    bool is_empty = !j->exists || !j->status.st_size;
    if (is_empty ? !presence[!from] || (j->exists && !j->section.format) : presence[from] != PATCH_IS_ABSENT) return;
    say("The next patch%s would %s the file %s,\nwhich %s!", from ? ", when reversed," : "",
        !j->exists ? "delete"
        : is_empty ? "empty out"
                   : "create",
        shown(j->source),
        !j->exists ? "does not exist"
        : is_empty ? "is already empty"
                   : "already exists");
    j->target.from ^= should_reverse(j);
}

/* Hunks */

static int locate(job *j, const patch_hunk *hunk, int *fuzz) {
    patch_target *t = &j->target;
    bool may_turn = hunk == j->section.hunks.items && !is_forced && t->from == is_reversed;
    for (*fuzz = 0; *fuzz <= NC_MIN(most_fuzz, nc_patch_context(hunk)); ++*fuzz) {
        int where = nc_patch_locate(t, hunk, *fuzz);
        j->is_inexact |= !where || t->offset;
        if (where) return where;
        if (!may_turn) continue;
        t->from ^= 1;
        where = nc_patch_locate(t, hunk, *fuzz);
        t->from ^= 1;
        if (!where) continue;
        say("%s patch detected!", t->from ? "Unreversed" : "Reversed (or previously applied)");
        if (!should_reverse(j)) return 0;
        t->from ^= 1;
        return where;
    }
    return 0;
}

static bool has_return(nc_span line) { return line.len > 1 && line.ptr[line.len - 2] == '\r'; }

static bool differs_in_line_ends(const patch_target *t, const patch_side *side, int where) {
    if (!side->lines.count || !t->input.count) return false;
    return has_return(side->lines.items[0].text) !=
           has_return(t->input.lines[NC_MIN(NC_MAX(where, 1), t->input.count) - 1]);
}

static void reject(job *j, const patch_hunk *hunk) {
    const patch_section *s = &j->section;
    patch_format format = reject_format ? reject_format : s->format;
    bool is_unified = format == PATCH_UNIFIED;
    for (int i = 0; i < 2 && !j->failures; i++) {
        int side = i ^ j->target.from;
        nc_buffer_addf(&j->rejects, "%s %s",
                       is_unified ? i ? "+++" : "---"
                       : i        ? "---"
                                  : "***",
                       s->names[side] ? s->names[side] : "/dev/null");
        nc_buffer_add(&j->rejects, s->times[side].ptr, s->times[side].len);
        nc_buffer_addc(&j->rejects, '\n');
    }
    nc_patch_add_reject(&j->rejects, &j->target, hunk, format);
    j->failures++;
}

static void try_hunk(job *j, const patch_hunk *hunk, size_t number) {
    patch_target *t = &j->target;
    int fuzz = 0, where = j->is_skipped ? 0 : locate(j, hunk, &fuzz);
    const patch_side *side = &hunk->sides[t->from];
    int line = (where ? where : side->first) + t->growth;
    if (where == 1 && j->section.presence[t->from] == PATCH_IS_ABSENT && t->input.count) where = 0;
    if (where && !nc_patch_apply(t, hunk, where)) where = 0, say("misordered hunks! output would be garbled\n");
    if (!where) {
        reject(j, hunk);
        if (is_verbose || !(j->is_skipped || is_silent))
            say("Hunk #%zu %s at %d%s.\n", number, j->is_skipped ? "ignored" : "FAILED", line,
                !j->is_skipped && differs_in_line_ends(t, side, line) ? " (different line endings)" : "");
    } else if (is_verbose || (!is_silent && (fuzz || t->offset))) {
        say("Hunk #%zu succeeded at %d", number, line);
        if (fuzz) say(" with fuzz %d", fuzz);
        if (t->offset) say(" (offset %d line%s)", t->offset, t->offset == 1 ? "" : "s");
        say(".\n");
    }
}

/* Results */

static void announce(const job *j) {
    const char *name = output_name ? output_name : j->destination;
    say("%s file %s", is_dry ? "checking" : "patching", shown(name));
    if (!nc_equal(name, j->source))
        say(" (%s from %s)",
            j->section.is_rename ? "renamed"
            : j->section.is_copy ? "copied"
                                 : "read",
            shown(j->source));
    else if (j->section.is_rename && j->section.names[j->target.from] && !given_file)
        say(" (already renamed from %s)", shown(j->section.names[j->target.from]));
    say("\n%s", is_verbose && j->section.format ? "Using Plan A...\n" : "");
}

static void store(job *j, nc_span original) {
    const patch_section *s = &j->section;
    const nc_buffer *text = &j->target.output;
    bool should_go = s->presence[!j->target.from] == PATCH_IS_ABSENT, goes = !text->len && (should_go || removes_empty);
    if (should_go && text->len && !output_name) {
        if (!is_silent) say("Not deleting file %s as content differs from patch\n", shown(j->destination));
        j->is_inexact = true, nc_status = 1;
    }
    if (goes && is_verbose && !output_name) say("Removing file %s\n", shown(j->destination));
    if (is_dry) return;
    if (output_name) return nc_equal(output_name, "-") ? nc_put(text->ptr, text->len) : append(output_name, text);
    back_up(j, original);
    mode_t asked = s->modes[!j->target.from];
    mode_t mode = asked ? asked & 0777 : j->exists ? j->status.st_mode & 07777 : default_mode();
    bool is_touched = !s->hunks.count || j->failures < (int)s->hunks.count || j->source != j->destination;
    if (!goes && is_touched) replace(j->destination, (nc_span){text->ptr, text->len}, mode);
    if (j->exists && (goes || (s->is_rename && !nc_equal(j->source, j->destination)))) remove_file(j->source);
}

static void report_failures(const job *j, bool keeps_rejects) {
    size_t count = j->section.hunks.count;
    say("%d out of %zu hunk%s %s", j->failures, count, count == 1 ? "" : "s", j->is_skipped ? "ignored" : "FAILED");
    if (keeps_rejects && !is_dry && !(reject_name && nc_equal(reject_name, "-"))) {
        const char *name = reject_name ? reject_name : nc_format("%s.rej", output_name ? output_name : j->destination);
        say(" -- saving rejects to file %s", shown(name));
        make_parents(name);
        append(name, &j->rejects);
    }
    say("\n");
}

/* Returns whether hunks that fail have a file to be kept beside. */
static bool prepare(job *j, const patch_reader *in) {
    const patch_section *s = &j->section;
    if (!j->source) return report_missing(in, s), j->is_skipped = true, false;
    if (is_verbose) show_leading_text(in, s);
    if (!j->exists || S_ISREG(j->status.st_mode)) check_presence(j);
    if (j->is_skipped) return false;
    if ((s->modes[0] | s->modes[1]) & 0020000)
        nc_patch_die("patching a symbolic link or a submodule is not supported in this sandbox");
    if (s->is_binary)
        say("File %s: git binary diffs are not supported.\n", shown(j->destination)), j->is_skipped = true;
    if (j->exists && !S_ISREG(j->status.st_mode))
        say("File %s is not a regular file -- refusing to patch\n", shown(j->source)), j->is_skipped = true;
    if (!j->is_skipped && j->exists && !output_name && !(j->status.st_mode & S_IWUSR))
        say("File %s is read-only; trying to patch anyway\n", shown(j->source));
    return true;
}

static void run(job *j, patch_reader *in) {
    const patch_section *s = &j->section;
    choose_file(j);
    bool has_file = prepare(j, in);
    nc_span original = j->exists && !j->is_skipped ? read_whole(j->source, "open file") : nc_span_of("");
    j->target.input = nc_split_lines(original);
    if (!j->is_skipped && !is_silent) announce(j);
    nc_patch_read_hunks(in, &j->section);
    for (size_t i = 0; i < s->hunks.count; i++) try_hunk(j, &s->hunks.items[i], i + 1);
    nc_patch_finish(&j->target);
    if (!j->is_skipped) store(j, original);
    if (j->failures) report_failures(j, has_file);
    if (j->failures || j->is_skipped) nc_status = 1;
    if (original.len) free((char *)original.ptr);
    free(j->target.input.lines), free(j->target.output.ptr), free(j->rejects.ptr);
}

static void run_all(patch_reader *in) {
    static const char *const kinds[] = {"a unified", "a normal", "a new-style context", "a unified"};
    bool is_first = true;
    for (;; is_first = false) {
        job j = {.target = {.ignores_space = ignores_space, .from = is_reversed}};
        const patch_section *s = &j.section;
        bool has_more = in->at < in->text.count;
        if (!nc_patch_read_header(in, &j.section)) {
            if (is_first && has_more) nc_patch_die("Only garbage was found in the patch input.");
            if (is_verbose) say("%sdone\n", has_more ? "Hmm...  Ignoring the trailing garbage.\n" : "");
            return;
        }
        if (is_verbose)
            say("Hmm...  %sooks like %s diff to me...\n", is_first ? "L" : "The next patch l", kinds[s->format]);
        if (s->indent && !is_silent) say("(Patch is indented %d space%s.)\n", s->indent, s->indent == 1 ? "" : "s");
        if (s->strips_returns && !is_silent) say("(Stripping trailing CRs from patch; use --binary to disable.)\n");

        run(&j, in);
    }
}

static int count_from(const char *text, const char *what) {
    int64_t count;
    if (!nc_parse_integer(&count, text)) nc_patch_die("%s %s is not a number", what, shown(text));
    if (count < 0) nc_patch_die("%s %s is negative", what, shown(text));
    return (int)NC_MIN(count, INT32_MAX);
}

static void take_option(int option, const char *value, patch_reader *in) {
    static const char *const styles[] = {"existing", "numbered", "simple", "nil", "t", "never", NULL};
    switch (option) {
    case 'b': backs_up = true; break;
    case 'B': backup_prefix = value; break;
    case 'c': in->only_format = PATCH_CONTEXT; break;
    case 'd':
        if (chdir(value) != 0) die_over("change to directory", value);
        break;
    case 'E': removes_empty = true; break;
    case 'f': is_forced = true; break;
    case 'F': most_fuzz = count_from(value, "fuzz factor"); break;
    case 'i': patch_name = value; break;
    case 'l': ignores_space = true; break;
    case 'n': in->only_format = PATCH_NORMAL; break;
    case 'N': is_forward_only = true; break;
    case 'o': output_name = value; break;
    case 'p': in->strip = count_from(value, "strip count"); break;
    case 'r': reject_name = value; break;
    case 'R': is_reversed = true; break;
    case 's':
    case VERBOSE: is_silent = option == 's', is_verbose = !is_silent; break;
    case 't': is_batch = true; break;
    case 'u': in->only_format = PATCH_UNIFIED; break;
    case 'v': nc_serve_help("--version"); break;
    case 'V': backups = nc_choose("--version-control", value, styles) % 3; break;
    case 'Y': backup_base_prefix = value; break;
    case 'z': backup_suffix = value; break;
    case DRY_RUN: is_dry = true; break;
    case BINARY: in->is_binary = true; break;
    case BACKUP_IF_MISMATCH:
    case NO_BACKUP_IF_MISMATCH: backs_up_mismatch = option == BACKUP_IF_MISMATCH; break;
    default:
        reject_format =
            PATCH_CONTEXT + nc_choose("--reject-format", value, (const char *[]){"context", "unified", NULL});
    }
}

static int patch_main(nc_args *args) {
    static nc_writer errors = {.fd = 2};
    patch_reader in = {.strip = -1};
    for (int option; (option = nc_next_option(args));) take_option(option, args->value, &in);
    if (args->count > 2)
        nc_warn("%s: extra operand", shown(args->operands[2])), nc_die("Try 'patch --help' for more information.");
    given_file = args->operands[0];
    if (output_name && nc_equal(output_name, "-")) talk = &errors;
    in.text = nc_split_lines(read_whole(args->count > 1 ? args->operands[1] : patch_name, "open patch file"));
    run_all(&in);
    nc_writer_flush(talk);
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [FILE [PATCH]]\n"
    "Apply a unified, context, normal or git diff. Exits with 1 if a hunk fails, and 2 on trouble.\n"
    "  -p, --strip=NUM            drop NUM folders from names; without it, all of them\n"
    "  -i, --input=PATCH          read PATCH, not standard input\n"
    "  -d, --directory=DIR        go to DIR first\n"
    "  -u, -c, -n                 take only unified, context or normal diffs\n"
    "  -R, --reverse              undo the patch\n"
    "  -N, --forward              skip what seems to be applied already; -t undoes it, and -f does not check\n"
    "  -F, --fuzz=LINES           context that may fail to match (2)\n"
    "  -l, --ignore-whitespace    let any blanks match any others\n"
    "      --binary               keep the patch's carriage returns\n"
    "      --dry-run              change nothing\n"
    "  -o, --output=FILE          write the result to FILE\n"
    "  -r, --reject-file=FILE     write failed hunks to FILE; see --reject-format=context|unified\n"
    "  -E, --remove-empty-files   remove a file that ends up empty\n"
    "  -b, --backup               keep the original; see -z SUFFIX, -B PREFIX, -Y PREFIX, -V numbered|simple|existing\n"
    "      --no-backup-if-mismatch   do not keep it just because the patch fitted inexactly\n"
    "  -s, --silent, --verbose    say less, or more\n";

NC_COMMAND("patch", patch_main, options, usage, .failure = PATCH_TROUBLE);
