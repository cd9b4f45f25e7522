/* gzip, gunzip and zcat. A file is removed only once the one that replaces it is whole. */
#include <stdio.h>
#include <strings.h>

#include "archive/compress.h"
#include "common/walk.h"

enum { ERROR = 1, WARNING = 2, STEP = 1 << 15 };
enum { SYNCHRONOUS = NC_LONG, RSYNCABLE };

static const nc_option options[] = {{'c', "stdout"},
                                    {'c', "to-stdout"},
                                    {'d', "decompress"},
                                    {'d', "uncompress"},
                                    {'f', "force"},
                                    {'h'},
                                    {'k', "keep"},
                                    {'l', "list"},
                                    {'n', "no-name"},
                                    {'N', "name"},
                                    {'q', "quiet"},
                                    {'r', "recursive"},
                                    {'S', "suffix", NC_VALUE},
                                    {'t', "test"},
                                    {'v', "verbose"},
                                    {'V'},
                                    {'1', "fast"},
                                    {'2'},
                                    {'3'},
                                    {'4'},
                                    {'5'},
                                    {'6'},
                                    {'7'},
                                    {'8'},
                                    {'9', "best"},
                                    {SYNCHRONOUS, "synchronous"},
                                    {RSYNCABLE, "rsyncable", NC_UNSUPPORTED},
                                    {0}};

static bool to_stdout, expands, is_forced, keeps, lists, tests, is_quiet, is_verbose, is_recursive;
static int level = NC_DEFAULT_LEVEL, name_option, worst;
static const char *suffix = ".gz";

/* One file. `overhead` is the part of `packed` that is not data. */
typedef struct {
    const char *name;
    char *result_name;
    struct stat status;
    nc_reader in;
    uint64_t packed, plain, overhead;
} job;

static job totals;
static int listed;

#define complain(...) (nc_warn(__VA_ARGS__), worst = ERROR, false)
#define caution(...) (is_quiet ? (void)0 : nc_warn(__VA_ARGS__), worst = worst ? worst : WARNING, false)

static bool fail_over(const char *name) { return complain("%s: %s", name, strerror(errno)); }

static double saving(const job *j) {
    return j->plain ? 100 * ((double)j->plain - (double)j->packed + (double)j->overhead) / (double)j->plain : 0;
}

/* Returns where a suffix of compressed files starts, or NULL. */
static const char *suffix_of(const char *name) {
    const char *const known[] = {suffix, ".gz", ".z", ".taz", ".tgz", "-gz", "-z", "_z"}, *end = name + strlen(name);
    for (size_t i = 0; i < NC_COUNT(known); i++) {
        size_t len = strlen(known[i]);
        if ((size_t)(end - name) > len && end[-(int)len - 1] != '/' && strcasecmp(end - len, known[i]) == 0)
            return end - len;
    }
    return NULL;
}

static char *expanded_name(const char *name) {
    const char *end = suffix_of(name);
    if (!end) return nc_duplicate(name, strlen(name));
    return nc_format("%.*s%s", (int)(end - name), name,
                     !strcasecmp(end, ".tgz") || !strcasecmp(end, ".taz") ? ".tar" : "");
}

static bool pack(job *j, nc_writer *out) {
    bool has_name = name_option != 'n' && j->in.fd, has_time = name_option != 'n' && S_ISREG(j->status.st_mode);
    char *base = has_name ? nc_base_name(j->name) : NULL;
    nc_deflater *deflater = nc_deflater_new(out, level, base, has_time ? (uint32_t)j->status.st_mtim.tv_sec : 0);
    for (nc_span chunk; nc_read_chunk(&j->in, &chunk); j->plain += chunk.len)
        nc_deflater_add(deflater, chunk.ptr, chunk.len);
    j->packed = nc_deflater_finish(deflater), j->overhead = NC_GZIP_FRAME + (base ? strlen(base) + 1 : 0);
    free(base);
    return !(errno = j->in.error) || fail_over(j->name);
}

static void pass_through(job *j, nc_writer *out) {
    for (nc_span chunk; nc_read_chunk(&j->in, &chunk);) nc_write(out, chunk.ptr, chunk.len);
}

static void restore_name(job *j, const nc_inflater *z) {
    const char *slash = strrchr(z->name, '/'), *base = slash ? slash + 1 : z->name, *folder_end = strrchr(j->name, '/');
    if (z->time) j->status.st_mtim = (struct timespec){z->time};
    if (!*base) return;
    free(j->result_name);
    j->result_name = nc_format("%.*s%s", folder_end ? (int)(folder_end + 1 - j->name) : 0, j->name, base);
}

/* With no `out` it only checks. */
static bool expand(job *j, nc_writer *out) {
    if (is_forced && out == &nc_stdout && !nc_starts_like(&j->in, NC_GZIP_MAGIC)) return pass_through(j, out), true;
    nc_inflater z = {&j->in};
    char *scratch = nc_resize(NULL, STEP, 1);
    for (size_t len; (len = nc_inflater_read(&z, scratch, STEP)); j->plain += len)
        if (out) nc_write(out, scratch, len);
    nc_inflater_dispose(&z), free(scratch);
    j->packed = z.taken, j->overhead = NC_GZIP_FRAME + (*z.name ? strlen(z.name) + 1 : 0);
    if (name_option == 'N') restore_name(j, &z);
    if (z.error || (z.has_garbage && !is_quiet)) nc_flush(), nc_eprintf("\n");
    if (z.has_garbage) (void)caution("%s: decompression OK, trailing garbage ignored", j->name);
    return !z.error || complain("%s: %s", j->name, z.error);
}

static void list(const job *j, const char *name) {
    if (!listed++ && !is_quiet) nc_printf("%19s %19s  ratio uncompressed_name\n", "compressed", "uncompressed");
    nc_printf("%19llu %19llu %5.1f%% %s\n", j->packed, j->plain, saving(j), name);
    totals.packed += j->packed, totals.plain += j->plain, totals.overhead = j->overhead;
}

static bool is_free(const char *name) {
    if (is_forced || lstat(name, &(struct stat){0}) != 0) return true;
    return caution("%s already exists;\tnot overwritten", name);
}

/* Writes beside the result, and renames. */
static bool convert_in_place(job *j) {
    if (!(expands && name_option == 'N') && !is_free(j->result_name)) return false;
    char *folder = nc_dir_name(j->name), *temporary = nc_join_path(folder, ".gzip-XXXXXX");
    nc_writer out = {.fd = mkstemp(temporary), .name = j->name};
    bool is_done = out.fd >= 0 ? (expands ? expand : pack)(j, &out) : fail_over(j->result_name);
    if (out.fd >= 0) nc_writer_close(&out);
    if (is_done && nc_equal(j->result_name, j->name)) is_done = complain("%s: cannot decompress onto itself", j->name);
    if (is_done && (is_done = is_free(j->result_name))) {
        chmod(temporary, j->status.st_mode & 07777);
        utimensat(AT_FDCWD, temporary, (struct timespec[]){j->status.st_atim, j->status.st_mtim}, 0);
        is_done = rename(temporary, j->result_name) == 0 || fail_over(j->result_name);
    }
    if (!is_done && out.fd >= 0) unlink(temporary);
    if (is_done && !keeps && unlink(j->name) != 0) fail_over(j->name);
    free(folder), free(temporary);
    return is_done;
}

static void convert(job *j) {
    bool is_stdin = !j->in.fd, is_in_place = !to_stdout && !is_stdin;
    if (!(is_in_place ? convert_in_place(j)
          : !expands  ? pack(j, &nc_stdout)
                      : expand(j, tests || lists ? NULL : &nc_stdout)))
        return;
    if (lists) return list(j, j->result_name);
    if (!is_verbose || (is_stdin && expands && !tests)) return;
    if (!is_stdin) nc_eprintf("%s:\t", j->name);
    if (tests) return nc_eprintf(" OK\n");
    nc_eprintf("%5.1f%%", saving(j));
    if (!is_stdin) nc_eprintf(" -- %s %s", keeps ? "created" : "replaced with", to_stdout ? "stdout" : j->result_name);
    nc_eprintf("\n");
}

static bool may_replace(const job *j) {
    const char *found = suffix_of(j->name);
    nlink_t others = j->status.st_nlink - 1;
    if (S_ISLNK(j->status.st_mode)) return errno = ELOOP, fail_over(j->name);
    if (!S_ISREG(j->status.st_mode)) return caution("%s is not a directory or a regular file - ignored", j->name);
    if (others && !is_forced && !keeps)
        return caution("%s has %llu other link%s -- file ignored", j->name, others, others > 1 ? "s" : "");
    if (expands && !found)
        return (is_verbose || (!is_recursive && !is_quiet)) && caution("%s: unknown suffix -- ignored", j->name);
    if (expands || !found || is_forced) return true;
    if (is_verbose || (!is_recursive && !is_quiet)) nc_warn("%s already has %s suffix -- unchanged", j->name, found);
    return false;
}

static void take_file(const char *name) {
    job j = {name};
    if ((to_stdout || is_forced ? stat : lstat)(name, &j.status) != 0) return (void)fail_over(name);
    if (S_ISDIR(j.status.st_mode)) return (void)caution("%s is a directory -- ignored", name);
    if (to_stdout ? is_recursive && (tests || lists) && !suffix_of(name) : !may_replace(&j)) return;
    if (!nc_reader_try_open(&j.in, name)) return (void)fail_over(name);
    j.result_name = expands ? expanded_name(name) : nc_format("%s%s", name, suffix);
    convert(&j);
    j.in.error = 0, nc_reader_close(&j.in), free(j.result_name);
}

static void take_operand(const char *name) {
    struct stat status;
    if (nc_equal(name, "-")) {
        job j = {"stdin", nc_format("stdout")};
        nc_reader_init(&j.in, 0), fstat(0, &j.status);
        convert(&j);
    } else if (lstat(name, &status) != 0) {
        take_file(expands && errno == ENOENT && !suffix_of(name) ? nc_format("%s%s", name, suffix) : name);
    } else if (is_recursive && S_ISDIR(status.st_mode)) {
        for (nc_walk walk = {.root = name}; nc_walk_next(&walk);) {
            if (walk.event == NC_WALK_FILE) take_file(walk.path);
            if (walk.event == NC_WALK_MISSING || walk.event == NC_WALK_UNREADABLE) fail_over(walk.path);
        }
    } else {
        take_file(name);
    }
}

static int gzip_main(nc_args *args) {
    expands = !nc_equal(nc_program, "gzip"), to_stdout = nc_equal(nc_program, "zcat");
    nc_program = "gzip";
    for (int option; (option = nc_next_option(args));) {
        nc_serve_help(option == 'h' ? "--help" : option == 'V' ? "--version" : NULL);
        if (option >= '1' && option <= '9') level = option - '0';
        if (option == 'n' || option == 'N') name_option = option;
        if (option == 'q' || option == 'v') is_quiet = option == 'q', is_verbose = !is_quiet;
        if (option == 'S' && !*(suffix = args->value)) nc_die("invalid suffix ''");
        to_stdout |= option == 'c', expands |= option == 'd', is_forced |= option == 'f', keeps |= option == 'k';
        lists |= option == 'l', tests |= option == 't', is_recursive |= option == 'r';
    }
    if (lists && is_verbose) nc_die_usage("'--list --verbose' is not supported in this sandbox");
    if (lists || tests) expands = to_stdout = true;
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++) take_operand(args->operands[i]);
    if (listed && args->count > 1 && !is_quiet) list(&totals, "(totals)");
    return worst;
}

static const char usage[] =
    "[OPTION]... [FILE]...\n"
    "Compress each FILE to FILE.gz, or expand it again. gunzip is gzip -d, and zcat is gzip -dc.\n"
    "  -c, --stdout         write to standard output, and keep FILE\n"
    "  -d, --decompress     expand\n"
    "  -k, --keep           keep FILE\n"
    "  -f, --force          overwrite, follow links, and with -dc pass on what is not compressed\n"
    "  -l, --list           show sizes\n"
    "  -t, --test           only check\n"
    "  -n, --no-name        store no name or time; -N restores them\n"
    "  -r, --recursive      go into folders\n"
    "  -S, --suffix=SUFFIX  in place of .gz\n"
    "  -q, -v               say less, or more\n"
    "  -1 ... -9            faster, or smaller\n";

NC_COMMAND("gzip", gzip_main, options, usage);
NC_COMMAND("gunzip", gzip_main, options, usage);
NC_COMMAND("zcat", gzip_main, options, usage);
