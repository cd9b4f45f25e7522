/* tr: translate, delete or squeeze bytes. As in GNU's, a character is a byte. */
#include <ctype.h>

#include "text/text.h"

static const nc_option options[] = {{'c', "complement"},    {'C'}, {'d', "delete"}, {'s', "squeeze-repeats"},
                                    {'t', "truncate-set1"}, {0}};

static const struct {
    const char *name;
    int (*holds)(int);
} classes[] = {{"lower", islower}, {"upper", isupper}, {"alnum", isalnum}, {"alpha", isalpha},
               {"blank", isblank}, {"cntrl", iscntrl}, {"digit", isdigit}, {"graph", isgraph},
               {"print", isprint}, {"punct", ispunct}, {"space", isspace}, {"xdigit", isxdigit}};

/* The first byte of [:lower:] or [:upper:] is marked, since those must face each other. */
typedef struct {
    uint64_t count;
    unsigned char byte;
    bool starts_case;
} run;

typedef struct {
    NC_LIST(run) runs;
    uint64_t len;
    size_t fill; /* the index of [c*] */
    int fills;
    bool has_class, has_other_class, has_equivalence, ends_in_class;
} set;

/* An operand once its escapes are read. An escaped byte has ESCAPED added, so that it is no syntax. */
enum { ESCAPED = 256, END = 512 };

static int take_escape(const char **text) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    const char *at = *text, *letter = strchr(letters, *at);
    int value = 0;
    for (; *text - at < 3 && **text >= '0' && **text <= '7'; ++*text) {
        if (value >= 32) {
            nc_warn("warning: the ambiguous octal escape \\%.3s is being\n"
                    "\tinterpreted as the 2-byte sequence \\0%.2s, %c",
                    at, at, at[2]);
            break;
        }
        value = value * 8 + **text - '0';
    }
    if (*text != at) return value;
    ++*text;
    return (unsigned char)(letter ? meanings[letter - letters] : *at);
}

static int *unescape(const char *text) {
    int *symbols = nc_resize(NULL, strlen(text) + 3, sizeof *symbols), *to = symbols;
    while (*text) {
        unsigned char byte = (unsigned char)*text++;
        if (byte == '\\' && !*text) nc_warn("warning: an unescaped backslash at end of string is not portable");
        *to++ = byte == '\\' && *text ? take_escape(&text) + ESCAPED : byte;
    }
    to[0] = to[1] = to[2] = END;
    return symbols;
}

static char *printable(const int *at, const int *end, bool uses_letters) {
    nc_buffer text = {0};
    for (; at < end; at++) {
        int byte = *at & 0xFF;
        if (uses_letters && byte >= '\a' && byte <= '\r')
            nc_buffer_addf(&text, "\\%c", "abtnvfr"[byte - '\a']);
        else
            nc_buffer_addf(&text, isprint(byte) ? "%c" : "\\%03o", byte);
    }
    return nc_buffer_string(&text);
}

static void add(set *s, int byte, uint64_t count) {
    NC_APPEND(s->runs, (run){count, (unsigned char)byte});
    if (__builtin_add_overflow(s->len, count, &s->len) || s->len == UINT64_MAX) nc_die("too many characters in set");
    s->ends_in_class = false;
}

/* [c*n]. These return the end of what they took, or NULL if it is not of their form. */
static const int *take_repeat(set *s, const int *at) {
    if (at[1] == END || at[2] != '*') return NULL;
    const int *close = at + 3;
    for (; *close != ']'; close++)
        if (*close >= ESCAPED) return NULL;
    char *digits = printable(at + 3, close, true), *end;
    uint64_t count = strtoull(digits, &end, *digits == '0' ? 8 : 10);
    if (*end || strchr(digits, '-') || count == UINT64_MAX)
        nc_die("invalid repeat count %s in [c*n] construct", nc_quote_value(digits));
    free(digits);
    if (!count) s->fill = s->runs.count, s->fills++;
    add(s, at[1], count);
    return close + 1;
}

static bool add_class(set *s, const char *name) {
    for (size_t i = 0; i < NC_COUNT(classes); i++) {
        if (!nc_equal(name, classes[i].name)) continue;
        size_t first = s->runs.count;
        for (int byte = 0; byte < 0x80; byte++)
            if (classes[i].holds(byte)) add(s, byte, 1);
        if (first < s->runs.count) s->runs.items[first].starts_case = i < 2;
        s->has_other_class |= i >= 2;
        return s->has_class = s->ends_in_class = true;
    }
    return false;
}

/* [:name:] and [=c=]. */
static const int *take_class(set *s, const int *at) {
    int kind = at[1];
    if (kind != ':' && kind != '=') return NULL;
    const int *start = at + 2, *close = start, *digit = start + 1;
    for (; close[0] != kind || close[1] != ']'; close++)
        if (*close == END) return NULL;
    if (close == start)
        nc_die(kind == ':' ? "missing character class name '[::]'" : "missing equivalence class character '[==]'");
    if (kind == '=' && close == start + 1) return add(s, *start, 1), s->has_equivalence = true, close + 2;
    char *name = printable(start, close, true);
    bool is_class = kind == ':' && add_class(s, name);
    while (nc_is_digit(*digit)) digit++;
    if (!is_class && (*start != '*' || *digit != ']')) {
        if (kind == ':') nc_die("invalid character class %s", nc_quote_value(name));
        nc_die("%s: equivalence class operand must be a single character", name);
    }
    free(name);
    return is_class ? close + 2 : NULL;
}

static const int *take_range(set *s, const int *at) {
    if (at[1] != '-' || at[2] == END) return add(s, *at, 1), at + 1;
    if ((at[2] & 0xFF) < (*at & 0xFF))
        nc_die("range-endpoints of '%s-%s' are in reverse collating sequence order", printable(at, at + 1, false),
               printable(at + 2, at + 3, false));
    for (int byte = *at & 0xFF; byte <= (at[2] & 0xFF); byte++) add(s, byte, 1);
    return at + 3;
}

static void parse(set *s, const char *text) {
    int *symbols = unescape(text);
    for (const int *at = symbols, *next; *at != END; at = next)
        if (*at != '[' || !((next = take_class(s, at)) || (next = take_repeat(s, at)))) next = take_range(s, at);
    free(symbols);
}

static void mark_members(bool members[256], const set *s) {
    for (size_t i = 0; i < s->runs.count; i++) members[s->runs.items[i].byte] |= s->runs.items[i].count > 0;
}

static void complement(set *s) {
    bool members[256] = {0};
    mark_members(members, s);
    s->runs.count = s->len = 0;
    for (int byte = 0; byte < 256; byte++)
        if (!members[byte]) add(s, byte, 1);
}

/* Walks both sets side by side. Returns false if a case class in `to` faces none in `from`. */
static bool pair_up(unsigned char map[256], const set *from, const set *to) {
    uint64_t from_end = 0, to_end = 0;
    bool is_aligned = true;
    for (size_t i = 0, j = 0; i < from->runs.count && j < to->runs.count;) {
        run a = from->runs.items[i], b = to->runs.items[j];
        if (b.starts_case && from_end <= to_end && (!a.starts_case || from_end != to_end)) is_aligned = false;
        if (b.count) map[a.byte] = b.byte;
        uint64_t a_end = from_end + a.count, b_end = to_end + b.count;
        if (a_end <= b_end) from_end = a_end, i++;
        if (b_end <= a_end) to_end = b_end, j++;
    }
    return is_aligned;
}

static void make_map(unsigned char map[256], const set *from, set *to, bool complements, bool truncates) {
    if (to->has_equivalence) nc_die("[=c=] expressions may not appear in string2 when translating");
    if (to->has_other_class)
        nc_die("when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'");
    if (to->fills && from->len > to->len) to->runs.items[to->fill].count = from->len - to->len, to->len = from->len;
    if (!pair_up(map, from, to) && !complements) nc_die("misaligned [:upper:] and/or [:lower:] construct");
    if (from->len > to->len && !truncates) {
        if (!to->runs.count) nc_die("when not truncating set1, string2 must be non-empty");
        if (to->ends_in_class)
            nc_die("when translating with string1 longer than string2,\n"
                   "the latter string must not end with a character class");
        add(to, to->runs.items[to->runs.count - 1].byte, from->len - to->len);
        pair_up(map, from, to);
    }
    if (!complements || !from->has_class) return;
    bool is_uniform = to->len == from->len;
    for (size_t i = 1; i < to->runs.count; i++) is_uniform &= to->runs.items[i].byte == to->runs.items[0].byte;
    if (!is_uniform)
        nc_die("when translating with complemented character classes,\n"
               "string2 must map all characters in the domain to one");
}

static unsigned char map[256];
static bool deleted[256], squeezed[256];

static void translate_bytes(unsigned char *bytes, size_t len) {
#pragma clang loop unroll_count(8)
    for (size_t i = 0; i < len; i++) bytes[i] = map[bytes[i]];
}

static size_t delete_bytes(unsigned char *bytes, size_t len) {
    size_t kept = 0;
#pragma clang loop unroll_count(8)
    for (size_t i = 0; i < len; i++) {
        unsigned char byte = bytes[i];
        bytes[kept] = byte;
        kept += !deleted[byte];
    }
    return kept;
}

static size_t squeeze_bytes(unsigned char *bytes, size_t len) {
    static int last = -1;
    int before = last;
    size_t kept = 0;
#pragma clang loop unroll_count(8)
    for (size_t i = 0; i < len; i++) {
        unsigned char byte = bytes[i];
        bytes[kept] = byte;
        kept += !(squeezed[byte] & (byte == before));
        before = byte;
    }
    last = before;
    return kept;
}

static void check_operands(const nc_args *args, bool deletes, bool squeezes) {
    int least = deletes == squeezes ? 2 : 1, most = deletes && !squeezes ? 1 : 2;
    if (args->count == 1 && least == 2)
        nc_die_usage("missing operand after %s\nTwo strings must be given when %s.", nc_quote_value(args->operands[0]),
                     squeezes ? "both deleting and squeezing repeats" : "translating");
    if (args->count == 2 && most == 1)
        nc_die_usage("extra operand %s\nOnly one string may be given when deleting without squeezing repeats.",
                     nc_quote_value(args->operands[1]));
    nc_expect_operands(args, least, most);
}

static int tr_main(nc_args *args) {
    static set first, second;
    bool complements = false, deletes = false, squeezes = false, truncates = false;
    for (int option; (option = nc_next_option(args));) {
        complements |= option == 'c' || option == 'C';
        deletes |= option == 'd';
        squeezes |= option == 's';
        truncates |= option == 't';
    }
    check_operands(args, deletes, squeezes);
    bool translates = args->count == 2 && !deletes;
    parse(&first, args->operands[0]);
    if (args->count == 2) parse(&second, args->operands[1]);
    if (first.fills) nc_die("the [c*] repeat construct may not appear in string1");
    if (second.fills > 1) nc_die("only one [c*] repeat construct may appear in string2");
    if (second.fills && !translates) nc_die("the [c*] construct may appear in string2 only when translating");
    if (complements) complement(&first);
    for (int byte = 0; byte < 256; byte++) map[byte] = (unsigned char)byte;
    if (translates) make_map(map, &first, &second, complements, truncates);
    mark_members(deleted, &first);
    mark_members(squeezed, args->count == 2 ? &second : &first);

    nc_reader in;
    nc_reader_init(&in, 0);
    for (nc_span chunk; nc_read_chunk(&in, &chunk); nc_put_span(chunk)) {
        unsigned char *bytes = (unsigned char *)chunk.ptr;
        if (translates) translate_bytes(bytes, chunk.len);
        if (deletes) chunk.len = delete_bytes(bytes, chunk.len);
        if (squeezes) chunk.len = squeeze_bytes(bytes, chunk.len);
    }
    return !nc_close_saying(&in, "read error", NULL);
}

static const char usage[] =
    "[OPTION]... STRING1 [STRING2]\n"
    "Copy standard input, turning each byte of STRING1 into its match in STRING2.\n"
    "  -c, -C, --complement   use the bytes that are not in STRING1\n"
    "  -d, --delete           delete them\n"
    "  -s, --squeeze-repeats  print one of a run of any byte in the last STRING\n"
    "  -t, --truncate-set1    cut STRING1 to the length of STRING2\n"
    "A STRING may hold \\NNN in octal, \\\\ \\a \\b \\f \\n \\r \\t \\v, ranges such as a-z, [c*N] for N\n"
    "copies, [c*] for as many as are needed, [=c=], and the classes [:alnum:] [:alpha:]\n"
    "[:blank:] [:cntrl:] [:digit:] [:graph:] [:lower:] [:print:] [:punct:] [:space:]\n"
    "[:upper:] [:xdigit:].\n";

NC_COMMAND("tr", tr_main, options, usage, .stops_at_operand = true);
