/* md5sum, the sha*sum commands and cksum: print digests, or check files against a list of them. */
#include <ctype.h>
#include <strings.h>

#include "bytes/checksum.h"
#include "digest/digest.h"

enum { IGNORE_MISSING = NC_LONG, QUIET, STATUS, STRICT, TAG, UNTAGGED };

#define COMMON_OPTIONS                                                                                  \
    {'c', "check"}, {'w', "warn"}, {'z', "zero"}, {IGNORE_MISSING, "ignore-missing"}, {QUIET, "quiet"}, \
        {STATUS, "status"}, {STRICT, "strict"}, {TAG, "tag"}
static const nc_option options[] = {COMMON_OPTIONS, {'b', "binary"}, {'t', "text"}, {0}};
static const nc_option cksum_options[] = {
    COMMON_OPTIONS, {'a', "algorithm", NC_VALUE}, {'l', "length", NC_UNSUPPORTED}, {UNTAGGED, "untagged"}, {0}};
static const nc_option shasum_options[] = {
    COMMON_OPTIONS, {'a', "algorithm", NC_VALUE}, {'b', "binary"}, {'t', "text"}, {'q'}, {'s'}, {0}};

static const char *const algorithms[] = {"bsd",    "sysv",   "crc",    "md5",    "sha1",
                                         "sha224", "sha256", "sha384", "sha512", NULL};
static const char *const *const digests = algorithms + 3;

/* NULL when each line of a list says which it is. */
static const char *algorithm;
static bool is_tagged, is_binary, ignores_missing, is_strict;
static int verbosity; /* 0, 'w', QUIET or STATUS */
static char terminator = '\n';

typedef struct {
    char text[2 * NC_DIGEST_MAX + 1];
} hex_digest;

static size_t hex_length(const char *name) {
    nc_digest digest;
    return nc_digest_start(&digest, name) ? 2 * digest.size : 0;
}

static const char *tag_of(const char *name) {
    static char tag[8];
    for (size_t i = 0; (tag[i] = (char)toupper(name[i])); i++) {
    }
    return tag;
}

/* Closes the reader. */
static bool digest_file(hex_digest *out, nc_reader *in, const char *name) {
    nc_digest digest;
    uint8_t bytes[NC_DIGEST_MAX];
    nc_digest_start(&digest, name);
    for (nc_span chunk; nc_read_chunk(in, &chunk);) nc_digest_add(&digest, chunk.ptr, chunk.len);
    nc_digest_finish(&digest, bytes);
    *out = (hex_digest){0};
    for (size_t i = 0; i < 2 * digest.size; i++)
        out->text[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return nc_reader_close(in);
}

static void put_name(const char *name, bool is_escaped) {
    for (; *name; name++) {
        bool is_special = is_escaped && strchr("\\\n\r", *name);
        if (is_special) nc_putc('\\');
        nc_putc(!is_special || *name == '\\' ? *name : *name == '\n' ? 'n' : 'r');
    }
}

static void print_digest(const char *path) {
    nc_reader in;
    hex_digest hex;
    if (!nc_reader_open(&in, path) || !digest_file(&hex, &in, algorithm)) return;
    bool is_escaped = terminator && strpbrk(path, "\\\n\r");
    if (is_escaped) nc_putc('\\');
    if (is_tagged) nc_printf("%s (", tag_of(algorithm));
    if (!is_tagged) nc_puts(hex.text), nc_puts(is_binary ? " *" : "  ");
    put_name(path, is_escaped);
    if (is_tagged) nc_printf(") = %s", hex.text);
    nc_putc(terminator);
}

/* Checking */

typedef struct {
    const char *algorithm;
    char *path, *hex;
} entry;

static bool unescape(char *text) {
    char *to = text;
    for (; *text; text++) {
        if (*text == '\\' && (!text[1] || !strchr("\\nr", text[1]))) return false;
        *to++ = *text != '\\' ? *text : *++text == 'n' ? '\n' : *text == 'r' ? '\r' : '\\';
    }
    *to = 0;
    return true;
}

/* "MD5 (name) = digest" */
static bool parse_tagged(entry *e, char *line) {
    for (const char *const *name = digests; *name; name++) {
        if ((algorithm && !nc_equal(algorithm, *name)) || !nc_starts_with(line, tag_of(*name))) continue;
        char *open = line + strlen(*name), *close = strrchr(line, ')');
        open += *open == ' ';
        if (*open != '(' || !close) return false;
        char *equals = close + 1 + strspn(close + 1, " \t");
        if (*equals != '=') return false;
        *close = 0;
        *e = (entry){*name, open + 1, equals + 1 + strspn(equals + 1, " \t")};
        return true;
    }
    return false;
}

/* "digest  name", "digest *name" or "digest name" */
static bool parse_plain(entry *e, char *line) {
    char *gap = line + strcspn(line, " \t");
    if (!algorithm || !*gap || !gap[1]) return false;
    *gap = 0;
    *e = (entry){algorithm, gap + 1 + (strchr(" *", gap[1]) && gap[2]), line};
    return true;
}

static bool parse_entry(entry *e, char *line) {
    line += strspn(line, " \t");
    bool is_escaped = *line == '\\';
    if (!parse_tagged(e, line + is_escaped) && !parse_plain(e, line + is_escaped)) return false;
    size_t len = hex_length(e->algorithm);
    return strspn(e->hex, "0123456789abcdefABCDEF") == len && !e->hex[len] && (!is_escaped || unescape(e->path));
}

typedef struct {
    size_t malformed, proper, unreadable, wrong, right;
} tally;

static void check_entry(tally *t, const entry *e) {
    nc_reader in;
    hex_digest hex;
    t->proper++;
    if (ignores_missing && !nc_equal(e->path, "-") && access(e->path, F_OK) != 0 && errno == ENOENT) return;
    bool was_read = nc_reader_open(&in, e->path) && digest_file(&hex, &in, e->algorithm);
    bool is_right = was_read && strcasecmp(hex.text, e->hex) == 0, is_escaped = strchr(e->path, '\n');
    ++*(is_right ? &t->right : was_read ? &t->wrong : &t->unreadable);
    if (verbosity == STATUS || (is_right && verbosity == QUIET)) return;
    if (is_escaped) nc_putc('\\');
    put_name(e->path, is_escaped);
    nc_puts(is_right ? ": OK\n" : was_read ? ": FAILED\n" : ": FAILED open or read\n");
}

static void warn_of(size_t count, const char *one, const char *many, const char *what) {
    if (count && verbosity != STATUS) nc_warn("WARNING: %zu %s %s", count, count == 1 ? one : many, what);
}

static void check_list(const char *path) {
    nc_reader in;
    if (!nc_reader_open(&in, path)) return;
    const char *name = nc_equal(path, "-") ? "standard input" : path;
    tally t = {0};
    nc_span line;
    for (size_t number = 1; nc_read_line(&in, &line, '\n'); number++) {
        line.len -= line.len && line.ptr[line.len - 1] == '\r';
        if (!line.len || *line.ptr == '#') continue;
        char *text = nc_duplicate(line.ptr, line.len);
        entry e;
        if (parse_entry(&e, text) && (in.fd || !nc_equal(e.path, "-")))
            check_entry(&t, &e);
        else if (t.malformed++, verbosity == 'w')
            nc_warn("%s: %zu: improperly formatted %s checksum line", nc_quote_if_needed(name), number,
                    tag_of(algorithm ? algorithm : "crc"));
        free(text);
    }
    if (!nc_reader_close(&in)) return;
    if (!t.proper) return (void)nc_fail("%s: no properly formatted checksum lines found", nc_quote_if_needed(name));
    warn_of(t.malformed, "line is", "lines are", "improperly formatted");
    warn_of(t.unreadable, "listed file", "listed files", "could not be read");
    warn_of(t.wrong, "computed checksum", "computed checksums", "did NOT match");
    if (ignores_missing && !t.right && verbosity != STATUS)
        nc_warn("%s: no file was verified", nc_quote_if_needed(name));
    if (!t.right || t.wrong || (is_strict && t.malformed)) nc_status = 1;
}

static const char *choose_algorithm(const char *value) {
    if (nc_equal(nc_program, "cksum")) return algorithms[nc_choose("--algorithm", value, algorithms)];
    for (const char *const *name = digests + 1; *name; name++)
        if (nc_equal(*name + 3, value)) return *name;
    nc_die_usage("Unrecognized algorithm");
}

static void refuse_misfits(bool checks, bool has_mode, bool has_tag) {
    if (checks && !terminator) nc_die_usage("the --zero option is not supported when verifying checksums");
    if (checks && has_tag) nc_die_usage("the --tag option is meaningless when verifying checksums");
    if (checks && has_mode) nc_die_usage("the --binary and --text options are meaningless when verifying checksums");
    if (has_tag && has_mode && !is_binary) nc_die_usage("--tag does not support --text mode");
    const char *only = ignores_missing       ? "ignore-missing"
                       : verbosity == STATUS ? "status"
                       : verbosity == 'w'    ? "warn"
                       : verbosity           ? "quiet"
                       : is_strict           ? "strict"
                                             : NULL;
    if (!checks && only) nc_die_usage("the --%s option is meaningful only when verifying checksums", only);
}

static int digest_main(nc_args *args) {
    bool is_cksum = nc_equal(nc_program, "cksum"), checks = false, has_mode = false;
    if (!is_cksum)
        algorithm =
            nc_equal(nc_program, "shasum") ? "sha1" : nc_duplicate(nc_program, strlen(nc_program) - strlen("sum"));
    is_tagged = is_cksum;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'a') algorithm = choose_algorithm(args->value);
        if (option == 'b' || option == 't') has_mode = true, is_binary = option == 'b';
        if (option == 'c') checks = true;
        if (option == 'z') terminator = 0;
        if (option == 'w' || option == QUIET || option == STATUS) verbosity = option;
        if (option == 'q' || option == 's') verbosity = option == 'q' ? QUIET : STATUS;
        if (option == IGNORE_MISSING) ignores_missing = true;
        if (option == STRICT) is_strict = true;
        if (option == TAG || option == UNTAGGED) is_tagged = option == TAG, has_mode = false;
    }
    refuse_misfits(checks, has_mode, is_tagged && !is_cksum);
    bool is_digest = algorithm && hex_length(algorithm);
    if (checks && algorithm && !is_digest) nc_die("--check is not supported with --algorithm={bsd,sysv,crc}");
    if (!checks && !is_digest) return nc_print_checksums(args, algorithm ? algorithm : "crc", terminator);
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++) (checks ? check_list : print_digest)(args->operands[i]);
    return nc_status;
}

#define USAGE                                                                               \
    "[OPTION]... [FILE]...\n"                                                               \
    "Print each FILE's checksum, or check the files that it lists.\n"                       \
    "  -c, --check   check; see --ignore-missing, --quiet, --status, --strict and --warn\n" \
    "      --tag     print as BSD does\n"                                                   \
    "  -z, --zero    end lines with NUL\n"

NC_COMMAND("md5sum", digest_main, options, USAGE);
NC_COMMAND("sha1sum", digest_main, options, USAGE);
NC_COMMAND("sha224sum", digest_main, options, USAGE);
NC_COMMAND("sha256sum", digest_main, options, USAGE);
NC_COMMAND("sha384sum", digest_main, options, USAGE);
NC_COMMAND("sha512sum", digest_main, options, USAGE);
NC_COMMAND("shasum", digest_main, shasum_options, USAGE "  -a BITS       1, 224, 256, 384 or 512\n");
NC_COMMAND("cksum", digest_main, cksum_options,
           USAGE "  -a TYPE       crc, bsd, sysv, md5, sha1, sha224, sha256, sha384 or sha512; see --untagged\n");
