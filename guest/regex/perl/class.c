/* Escapes that stand for characters, and classes of characters. */
#include <ctype.h>
#include <stdlib.h>

#include "libunicode.h"
#include "regex/perl/parser.h"

enum { LAST_CODE_POINT = 0x10FFFF, MAX_PROPERTY_NAME = 48 };

static const nc_rx_range horizontal_space[] = {{'\t', '\t'},     {' ', ' '},       {0xA0, 0xA0},
                                               {0x1680, 0x1680}, {0x180E, 0x180E}, {0x2000, 0x200A},
                                               {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}};
static const nc_rx_range vertical_space[] = {{'\n', '\r'}, {0x85, 0x85}, {0x2028, 0x2029}};

/* Where each byte is a character, the codes from 128 to 255 mean bytes. */
static uint32_t from_code(const nc_perl_parser *p, uint32_t code) {
    bool has_bytes = p->tree->flags & NC_REGEX_BYTES || (p->is_rust && !p->modes.is_unicode);
    return has_bytes && code >= 0x80 && code <= 0xFF ? NC_BAD_BYTE + code : code;
}

static void add_ranges(nc_perl_parser *p, nc_rx_set *set, const nc_rx_range *ranges, size_t count, bool is_complement) {
    uint32_t gap = 0;
    for (size_t i = 0; i < count; gap = ranges[i++].last + 1) {
        if (!is_complement) nc_rx_set_add(p->tree, set, ranges[i].first, ranges[i].last);
        if (is_complement && ranges[i].first > gap) nc_rx_set_add(p->tree, set, gap, ranges[i].first - 1);
    }
    if (is_complement) nc_rx_set_add(p->tree, set, gap, LAST_CODE_POINT);
}

static bool look_up(CharRange *found, const char *name) {
    const char *equals = strpbrk(name, "=:");
    if (equals) name = equals + 1;
    if (nc_equal(name, "L&")) name = "LC";
    return !unicode_general_category(found, name) || !unicode_script(found, name, false) || !unicode_prop(found, name);
}

/* The tables know names only as Unicode spells them, such as White_Space. */
static bool look_up_loosely(CharRange *found, char *name) {
    if (look_up(found, name)) return true;
    for (char *at = name; *at; at++) {
        if (*at == ' ' || *at == '-') *at = '_';
        *at = (char)(at == name || strchr("_=:", at[-1]) ? toupper(*at) : tolower(*at));
    }
    return look_up(found, name);
}

static bool add_property(nc_perl_parser *p, nc_rx_set *set, nc_span name, bool is_complement) {
    char text[MAX_PROPERTY_NAME + 1] = {0};
    memcpy(text, name.ptr, NC_MIN(name.len, MAX_PROPERTY_NAME));
    CharRange found;
    cr_init(&found, NULL, NULL);
    bool is_known = look_up_loosely(&found, text);
    for (int i = 1; i < found.len; i += 2) found.points[i] = NC_MIN(found.points[i] - 1, LAST_CODE_POINT);
    if (is_known) add_ranges(p, set, (const nc_rx_range *)found.points, found.len / 2, is_complement);
    cr_free(&found);
    return is_known;
}

static void parse_property(nc_perl_parser *p, nc_rx_set *set, bool is_complement) {
    bool is_braced = nc_perl_take(p, "{");
    if (is_braced && nc_perl_take(p, "^")) is_complement = !is_complement;
    const char *name = p->at, *stop = is_braced ? nc_find_byte(name, p->end, '}') : name < p->end ? name + 1 : NULL;
    p->at = stop ? stop + is_braced : p->end;
    if (!stop) {
        nc_perl_fail(p, "malformed \\P or \\p sequence",
                     "incomplete escape sequence, reached end of pattern prematurely");
    } else if (!add_property(p, set, (nc_span){name, stop - name}, is_complement)) {
        nc_perl_fail(p, "unknown property after \\P or \\p", "Unicode property not found");
    }
}

bool nc_perl_parse_class_escape(nc_perl_parser *p, nc_rx_set *set) {
    if (p->at == p->end || !*p->at || !strchr(p->is_rust ? "dDwWsSpP" : "dDwWsSpPhHvV", *p->at)) return false;
    bool is_complement = !(*p->at & 0x20);
    switch (*p->at++ | 0x20) {
    case 'd': nc_rx_set_add_class(p->tree, set, NC_RX_DIGIT, false, is_complement); break;
    case 'w': nc_rx_set_add_class(p->tree, set, NC_RX_WORD, p->modes.is_unicode, is_complement); break;
    case 's': nc_rx_set_add_class(p->tree, set, NC_RX_SPACE, p->modes.is_unicode, is_complement); break;
    case 'h': add_ranges(p, set, horizontal_space, NC_COUNT(horizontal_space), is_complement); break;
    case 'v': add_ranges(p, set, vertical_space, NC_COUNT(vertical_space), is_complement); break;
    default: parse_property(p, set, is_complement);
    }
    return true;
}

/* Digits in braces, or else up to `width` of them. */
static bool parse_code(nc_perl_parser *p, uint32_t *character, int base, int width) {
    bool is_braced = nc_perl_take(p, "{");
    const char *digits = p->at;
    int32_t code = nc_perl_take_number(p, base, is_braced ? 8 : width);
    if (is_braced ? code < 0 || !nc_perl_take(p, "}") : p->is_rust && p->at - digits != width)
        return nc_perl_fail(p, "non-hex character in \\x{} (closing brace missing?)", "invalid hexadecimal digit");
    if (code > LAST_CODE_POINT || (code >= 0xD800 && code <= 0xDFFF))
        return nc_perl_fail(p, "character code point value in \\x{} or \\o{} is too large",
                            "hexadecimal literal is not a Unicode scalar value");
    *character = from_code(p, NC_MAX(code, 0));
    return true;
}

bool nc_perl_parse_char_escape(nc_perl_parser *p, uint32_t *character) {
    static const char letters[] = "afnrtve", bytes[] = "\a\f\n\r\t\v\33";
    if (p->at == p->end)
        return nc_perl_fail(p, "\\ at end of pattern",
                            "incomplete escape sequence, reached end of pattern prematurely");
    if (*p->at >= '0' && *p->at <= '7' && !p->is_rust) return parse_code(p, character, 8, 3);
    uint32_t c = *character = nc_perl_take_char(p);
    if (c >= 0x80 || !isalnum((int)c)) return true;
    if (strchr(letters, (int)c)) return *character = (unsigned char)bytes[strchr(letters, (int)c) - letters], true;
    if (c == 'x') return parse_code(p, character, 16, 2);
    if (p->is_rust && (c == 'u' || c == 'U')) return parse_code(p, character, 16, c == 'u' ? 4 : 8);
    if (!p->is_rust && c == 'o' && nc_perl_sees(p, "{")) return parse_code(p, character, 8, 0);
    if (!p->is_rust && c == 'c' && p->at < p->end) return *character = (toupper(*p->at++) ^ 0x40) & 0x7F, true;
    if (isdigit((int)c)) return !p->is_rust || nc_perl_fail(p, NULL, "backreferences are not supported");
    return nc_perl_fail(p,
                        strchr("FLlUu", (int)c) ? "PCRE2 does not support \\F, \\L, \\l, \\N{name}, \\U, or \\u"
                        : strchr("CX", (int)c)  ? "\\C and \\X are not supported in this sandbox"
                                                : "unrecognized character follows \\",
                        "unrecognized escape sequence");
}

/* Returns the end of :name:] if that comes at `at`. */
static const char *end_of_class_name(const nc_perl_parser *p, const char *at) {
    if (at == p->end || *at++ != ':') return NULL;
    while (at < p->end && (isalpha((unsigned char)*at) || *at == '^')) at++;
    return p->end - at >= 2 && at[0] == ':' && at[1] == ']' ? at + 2 : NULL;
}

static void parse_class_name(nc_perl_parser *p, nc_rx_set *set, const char *end) {
    p->at += 2;
    bool is_complement = nc_perl_take(p, "^");
    nc_rx_class class = nc_rx_class_named((nc_span){p->at, end - 2 - p->at});
    p->at = end;
    if (class == NC_RX_NO_CLASS) {
        nc_perl_fail(p, "unknown POSIX class name", NULL);
    } else {
        nc_rx_set_add_class(p->tree, set, class, p->modes.is_unicode && !p->is_rust, is_complement);
    }
}

static bool parse_members(nc_perl_parser *p, nc_rx_set *set);

static bool refuse_set_operation(nc_perl_parser *p) {
    p->at += 2;
    return nc_perl_fail(p, NULL, "operations on character classes are not supported in this sandbox");
}

/* Returns true for a character, which it leaves to the caller. Anything else it adds to the set. */
static bool parse_member(nc_perl_parser *p, nc_rx_set *set, uint32_t *character) {
    const char *name_end = *p->at == '[' ? end_of_class_name(p, p->at + 1) : NULL;
    if (name_end) return parse_class_name(p, set, name_end), false;
    if (p->is_rust && (nc_perl_sees(p, "&&") || nc_perl_sees(p, "~~") || nc_perl_sees(p, "[^")))
        return refuse_set_operation(p);
    if (p->is_rust && nc_perl_take(p, "[")) return parse_members(p, set), false;
    if (!p->is_rust && nc_perl_take(p, "\\b")) return *character = '\b', true;
    if (!p->is_rust && nc_perl_take(p, "\\Q")) {
        while (p->at < p->end && !nc_perl_take(p, "\\E")) {
            uint32_t quoted = nc_perl_take_char(p);
            nc_rx_set_add(p->tree, set, quoted, quoted);
        }
        return false;
    }
    if (!nc_perl_take(p, "\\")) return *character = nc_perl_take_char(p), true;
    return !nc_perl_parse_class_escape(p, set) && nc_perl_parse_char_escape(p, character);
}

static void parse_range(nc_perl_parser *p, nc_rx_set *set) {
    uint32_t first = 0, last;
    p->mark = p->at;
    bool is_char = parse_member(p, set, &first);
    last = first;
    if (p->is_rust && nc_perl_sees(p, "--") && !nc_perl_sees(p, "--]")) refuse_set_operation(p);
    if (p->end - p->at >= 2 && !nc_perl_sees(p, "-]") && nc_perl_take(p, "-")) {
        if (!is_char || !parse_member(p, set, &last))
            nc_perl_fail(p, "invalid range in character class", "invalid range boundary, must be a literal");
        if (first > last)
            nc_perl_fail(p, "range out of order in character class",
                         "invalid character class range, the start must be <= the end");
    }
    if (!is_char) return;
    nc_rx_note_literal(p->tree, first);
    nc_rx_set_add(p->tree, set, first, last);
}

static bool parse_members(nc_perl_parser *p, nc_rx_set *set) {
    const char *opening = p->at - 1;
    if (++p->depth > NC_RX_MAX_NESTING) return nc_perl_fail(p, "brackets are too deeply nested", NULL);
    do {
        if (p->at == p->end) {
            p->mark = opening;
            if (p->is_rust) p->at = opening + 1;
            return nc_perl_fail(p, "missing terminating ] for character class", "unclosed character class");
        }
        parse_range(p, set);
    } while (!p->report->error && !nc_perl_take(p, "]"));
    p->depth--;
    return !p->report->error;
}

nc_rx_node *nc_perl_parse_bracket(nc_perl_parser *p) {
    if (!p->is_rust && end_of_class_name(p, p->at))
        return nc_perl_fail(p, "POSIX named classes are supported only within a class", NULL);
    bool is_negated = nc_perl_take(p, "^");
    nc_rx_set *set = nc_rx_set_new(p->tree);
    return parse_members(p, set) ? nc_rx_set_finish(p->tree, set, p->modes.folds, is_negated) : NULL;
}
