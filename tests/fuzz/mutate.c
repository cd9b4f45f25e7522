#include "mutate.h"

#include <stdlib.h>

#include "fuzz.h"
#include "tools/read.h"

#define PICK(choices, seed) (choices)[below(NC_COUNT(choices), seed)]

static nc_buf dictionary;
static nacre_str words[4096] = {{"\"a\"", 3}};
static size_t word_count = 1;

static size_t below(size_t bound, unsigned *seed) { return (size_t)rand_r(seed) % bound; }

static void add_path(nc_buf *out, unsigned *seed) {
    static const char *const starts[] = {"",       "",       "",        "",        "/",
                                         "/over/", "/over/", "/ro/",    "/tmp/",   "/workspace/",
                                         "/dev/",  "/bin/",  "/tools/", "/dev/fd/"};
    static const char *const names[] = {"a", "b",  "d",   "d",  "d", "e",    "f", "l",
                                        ".", "..", "out", "up", "3", "null", ""};
    nc_buf_addf(out, "'%s%s", PICK(starts, seed), PICK(names, seed));
    while (below(5, seed) < 2) nc_buf_addf(out, "/%s", PICK(names, seed));
}

/* In a form, %p is a path, %d a descriptor, %f flags, %n a number and %b a buffer. */
static void add_call(nc_buf *out, unsigned *seed) {
    static const char *const forms[] = {"OPEN %p %f 420",
                                        "OPEN %p 11 %n",
                                        "OPEN %p 3",
                                        "OPEN %p 65",
                                        "STAT %p %f @64",
                                        "MKDIR %p 493",
                                        "MKDIR %p %n",
                                        "REMOVE %p",
                                        "REMOVE %p 64",
                                        "RENAME %p %p",
                                        "LINK %p %p",
                                        "SYMLINK %p %p",
                                        "READLINK %p %b",
                                        "REALPATH %p %b",
                                        "CHMOD %p %n",
                                        "UTIMES %p %f %n %n",
                                        "CHDIR %p",
                                        "UMASK %n",
                                        "MKFIFO %p 420",
                                        "LOCK %d %n",
                                        "READ %d %b -1",
                                        "READ %d %b %n",
                                        "WRITE %d %b -1",
                                        "WRITE %d %b %n",
                                        "SEEK %d %n %n",
                                        "CLOSE %d",
                                        "DUP %d %d %f",
                                        "FD_FLAGS %d %f",
                                        "PIPE @8 %f",
                                        "FSTAT %d @64",
                                        "TRUNCATE %d %n",
                                        "READDIR %d %b",
                                        "FORK",
                                        "EXIT %n",
                                        "SPAWN 'puppet 'READ^0^@9^-1~ 0 %b",
                                        "WAIT %n %f",
                                        "EXEC 'puppet 'WRITE^1^@70000^-1~",
                                        "KILL %n %n %n",
                                        "SIGNAL %n %n",
                                        "TAKE_SIGNALS",
                                        "POLL %b %n %n",
                                        "RANDOM %b",
                                        "CLOCK %n",
                                        "REPORT %n '1 %n",
                                        "STARTUP %n %b",
                                        "TOOL_QUERY %n 'pay %b",
                                        "TOOL_REPLY @12 %b",
                                        "TOOL_CALL 'echo '{} %n",
                                        "TOOL_CALL 'pay '{\"n\":%n} %n\nPOLL 0 -1 2"};
    static const char *const numbers[] = {"-1",
                                          "0",
                                          "1",
                                          "2",
                                          "3",
                                          "9",
                                          "15",
                                          "256",
                                          "448",
                                          "4095",
                                          "2048",
                                          "4096",
                                          "4608",
                                          "65536",
                                          "70000",
                                          "1048000",
                                          "9223372036854775807",
                                          "-9223372036854775808"};
    static const char *const descriptors[] = {"$", "$", "3", "3", "4", "5", "0", "1", "2", "1023"};
    static const char *const buffers[] = {"@0", "@1", "@8", "@16", "@300", "@70000", "'text"};
    for (const char *form = PICK(forms, seed); *form; form++) {
        switch (*form == '%' ? *++form : 0) {
        case 'p': add_path(out, seed); break;
        case 'd': nc_buf_adds(out, PICK(descriptors, seed)); break;
        case 'f': nc_buf_addf(out, "%zu", below(4, seed) | 1U << below(11, seed) | 1U << below(11, seed)); break;
        case 'n': nc_buf_adds(out, PICK(numbers, seed)); break;
        case 'b': nc_buf_adds(out, PICK(buffers, seed)); break;
        default: nc_buf_addc(out, *form);
        }
    }
    nc_buf_addc(out, '\n');
}

void mutate_script(nc_buf *out, nacre_str input, unsigned *seed) {
    size_t at = below(input.len + 1, seed);
    while (at && input.ptr[at - 1] != '\n') at--;
    nacre_str rest = nc_str_from(input, at);
    nc_buf_add(out, (nacre_str){input.ptr, at});
    if (below(3, seed) == 0) fuzz_line(&rest);
    for (size_t left = below(5, seed); left; left--) add_call(out, seed);
    nc_buf_add(out, rest);
}

void mutate_learn(const char *path) {
    dictionary = nc_buf_make(NULL, SIZE_MAX);
    MUST_WORK(nc_read_file(&dictionary, path, &fuzz_error));
    for (nacre_str rest = nc_buf_str(&dictionary), line; word_count < NC_COUNT(words) && (line = fuzz_line(&rest)).len;)
        if (!nc_str_has(line, '\\')) words[word_count++] = line;
}

/* Gives the value that begins after one of the `openers`, from a random place on. Its pointer is NULL for none. */
static nacre_str find_value(nacre_str input, const char *openers, unsigned *seed) {
    size_t start = below(input.len + 1, seed);
    while (start < input.len && !(start && input.ptr[start - 1] && strchr(openers, input.ptr[start - 1]))) start++;
    bool is_quoted = false;
    for (size_t end = start, depth = 0; end < input.len; end++) {
        char byte = input.ptr[end];
        if (byte == '\\') end++;
        is_quoted ^= byte == '"';
        if (is_quoted) continue;
        bool closes = byte == '}' || byte == ']';
        if (depth == 0 && (closes || byte == ',')) return (nacre_str){input.ptr + start, end - start};
        depth += (size_t)((byte == '{' || byte == '[') - closes);
    }
    return (nacre_str){0};
}

/* A string of the input's is more often the one that matters than a word of the dictionary's. */
static void add_string(nc_buf *out, nacre_str input, unsigned *seed) {
    nacre_str found = find_value(input, "{,:[", seed);
    const char *end = found.len > 1 && *found.ptr == '"' ? memchr(found.ptr + 1, '"', found.len - 1) : NULL;
    nc_buf_add(out, end && below(2, seed) ? (nacre_str){found.ptr, (size_t)(end + 1 - found.ptr)}
                                          : words[below(word_count, seed)]);
}

static void add_value(nc_buf *out, nacre_str input, unsigned *seed) {
    static const char *const atoms[] = {"null",  "true",        "false",       "0",
                                        "1",     "-1",          "2.5",         "-0.0",
                                        "1e400", "1e-400",      "4294967296",  "9223372036854775808",
                                        "\"\"",  "\"\\u0000\"", "\"\\ud800\"", "\"*\"",
                                        "\"#\"", "\"../\"",     "[]",          "{}"};
    nacre_str other = find_value(input, ":[", seed);
    size_t kind = below(8, seed);
    if (kind < 2 && other.len) {
        nc_buf_add(out, other);
    } else if (kind < 5) {
        nc_buf_adds(out, PICK(atoms, seed));
    } else if (kind == 5) {
        add_string(out, input, seed);
    } else {
        nc_buf_addc(out, kind == 6 ? '[' : '{');
        if (kind == 7) add_string(out, input, seed);
        if (kind == 7) nc_buf_addc(out, ':');
        add_value(out, input, seed);
        nc_buf_addc(out, kind == 6 ? ']' : '}');
    }
}

void mutate_json(nc_buf *out, nacre_str input, unsigned *seed) {
    size_t kind = below(4, seed);
    nacre_str old = find_value(input, (const char *[]){":[", "[", "{", "{,"}[kind], seed);
    if (!old.ptr) return;
    size_t start = (size_t)(old.ptr - input.ptr), end = start + old.len;
    nc_buf_add(out, (nacre_str){input.ptr, start});
    if (kind == 2) add_string(out, input, seed);
    if (kind == 2) nc_buf_addc(out, ':');
    if (kind != 3) add_value(out, input, seed);
    if ((kind == 1 || kind == 2) && old.len) nc_buf_addc(out, ',');
    nc_buf_add(out, nc_str_from(input, kind == 0 ? end : kind == 3 ? end + (input.ptr[end] == ',') : start));
}
