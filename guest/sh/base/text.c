#include "sh/base/text.h"

#include <wctype.h>

size_t sh_name_length(const char *text) {
    if (!sh_starts_name(*text)) return 0;
    size_t len = 1;
    while (sh_continues_name(text[len])) len++;
    return len;
}

bool sh_is_name(const char *text) { return *text && !text[sh_name_length(text)]; }

bool sh_is_digits(const char *text) {
    const char *at = text;
    while (sh_is_digit(*at)) at++;
    return at > text && !*at;
}

bool sh_parse_integer(int64_t *out, const char *text) {
    while (*text == ' ' || (*text >= '\t' && *text <= '\r')) text++;
    bool is_negative = *text == '-';
    if (is_negative || *text == '+') text++;
    if (!sh_is_digit(*text)) return false;
    uint64_t value = 0;
    for (; sh_is_digit(*text); text++) {
        if (value > INT64_MAX / 10) return false;
        value = value * 10 + (uint64_t)(*text - '0');
    }
    while (*text == ' ' || *text == '\t') text++;
    if (*text || value > (uint64_t)INT64_MAX + is_negative) return false;
    *out = (int64_t)(is_negative ? -value : value);
    return true;
}

int sh_digit_value(char c) {
    if (sh_is_digit(c)) return c - '0';
    return sh_is_letter(c) ? (c | 0x20) - 'a' + 10 : 99;
}

size_t sh_decode_wide(uint32_t *code, const char *text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t first = (unsigned char)*text;
    *code = SH_RAW_BYTE + first;
    if (first < 0xC2 || first > 0xF4 || !sh_is_utf8()) return 1;
    size_t size = 2 + (first >= 0xE0) + (first >= 0xF0);
    uint32_t value = first & (0x7F >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80) return 1;
        value = value << 6 | (text[i] & 0x3F);
    }
    if (value < smallest[size] || value >= SH_RAW_BYTE || (value >= 0xD800 && value <= 0xDFFF)) return 1;
    *code = value;
    return size;
}

/* As in bash, a number past the end of Unicode gets the longer forms that UTF-8 once had. */
static void add_encoded(sh_text *out, uint32_t code) {
    int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000) + (code >= 0x200000) + (code >= 0x4000000);
    if (code > INT32_MAX) return;
    sh_addc(out, (char)(tail ? 0xFF80 >> tail | code >> 6 * tail : code));
    while (tail--) sh_addc(out, (char)(0x80 | (code >> 6 * tail & 0x3F)));
}

void sh_add_char(sh_text *out, uint32_t code) {
    if (code >= SH_RAW_BYTE)
        sh_addc(out, (char)(code - SH_RAW_BYTE));
    else
        add_encoded(out, code);
}

/* Passes whole words of ASCII, up to `limit` bytes. An aligned word never crosses the end of the memory. */
static size_t ascii_run(const char *text, uint64_t limit) {
    size_t len = 0;
    if ((uintptr_t)text % sizeof(uint64_t)) return 0;
    for (uint64_t word; len + sizeof word <= limit; len += sizeof word) {
        memcpy(&word, text + len, sizeof word);
        if (((word - 0x0101010101010101) | word) & 0x8080808080808080) break;
    }
    return len;
}

static const char *pass_chars(const char *text, uint64_t *left) {
    while (*left && *text) {
        size_t run = ascii_run(text, *left);
        *left -= run ? run : 1;
        text += run ? run : sh_char_size(text);
    }
    return text;
}

size_t sh_char_count(const char *text) {
    uint64_t left = UINT64_MAX;
    pass_chars(text, &left);
    return (size_t)(UINT64_MAX - left);
}

const char *sh_skip_chars(const char *text, uint64_t count) { return pass_chars(text, &count); }

uint32_t sh_change_case(uint32_t code, sh_case change) {
    if (code < 0x80) {
        if (!sh_is_letter((char)code)) return code;
        if (change == SH_TOGGLE) return code ^ 0x20;
        return change == SH_UPPER ? code & ~0x20U : code | 0x20;
    }
    enum { SHARP_S = 0xDF }; /* The C library here gives it a capital, which glibc does not. */
    if (code >= SH_RAW_BYTE || code == SHARP_S) return code;
    if (change == SH_TOGGLE) change = iswupper((wint_t)code) ? SH_LOWER : SH_UPPER;
    return (uint32_t)(change == SH_UPPER ? towupper((wint_t)code) : towlower((wint_t)code));
}

char *sh_text_in_case(const char *text, sh_case change) {
    sh_text out = {0};
    for (uint32_t code; *text;) {
        text += sh_decode(&code, text);
        sh_add_char(&out, sh_change_case(code, change));
    }
    return sh_string(&out);
}

static bool is_printable(uint32_t code) {
    return code < 0x80 ? code >= ' ' && code != 0x7F : code < SH_RAW_BYTE && iswprint((wint_t)code);
}

bool sh_has_unprintable(const char *text) {
    for (uint32_t code; *text;) {
        text += sh_decode(&code, text);
        if (!is_printable(code)) return true;
    }
    return false;
}

static const char escape_letters[] = "abEfnrtv\\'e", escaped_bytes[] = "\a\b\033\f\n\r\t\v\\'\033";

static const char *quote_dollar(const char *text) {
    sh_text out = {0};
    sh_adds(&out, "$'");
    while (*text) {
        uint32_t code;
        size_t size = sh_decode(&code, text);
        const char *known = strchr(escaped_bytes, *text);
        if (known)
            sh_add(&out, (char[]){'\\', escape_letters[known - escaped_bytes]}, 2);
        else if (is_printable(code))
            sh_add(&out, text, size);
        else
            for (size_t i = 0; i < size; i++) sh_addf(&out, "\\%03o", (unsigned char)text[i]);
        text += size;
    }
    sh_addc(&out, '\'');
    return sh_string(&out);
}

const char *sh_quote_single(const char *text) {
    if (sh_equal(text, "'")) return "\\'";
    sh_text out = {0};
    sh_addc(&out, '\'');
    for (; *text; text++) sh_add(&out, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    sh_addc(&out, '\'');
    return sh_string(&out);
}

const char *sh_quote_always(const char *text) {
    return sh_has_unprintable(text) ? quote_dollar(text) : sh_quote_single(text);
}

static bool is_special_at(const char *text, const char *at) {
    if (*at == '~') return at == text || at[-1] == '=' || at[-1] == ':';
    return *at == '#' ? at == text : sh_is_one_of(*at, " \t\n'\"\\|&;()<>!{}*[?]^$`");
}

bool sh_needs_quotes(const char *text) {
    for (const char *at = text; *at; at++)
        if (is_special_at(text, at)) return true;
    return false;
}

const char *sh_quote_if_needed(const char *text) {
    if (sh_has_unprintable(text)) return quote_dollar(text);
    return !*text || sh_needs_quotes(text) ? sh_quote_single(text) : text;
}

const char *sh_quote_for_trace(const char *text) {
    return sh_needs_quotes(text) ? sh_quote_single(text) : sh_quote_if_needed(text);
}

const char *sh_quote_double(const char *text) {
    if (sh_has_unprintable(text)) return quote_dollar(text);
    sh_text out = {0};
    sh_addc(&out, '"');
    for (; *text; text++) {
        if (sh_is_one_of(*text, "\"\\$`")) sh_addc(&out, '\\');
        sh_addc(&out, *text);
    }
    sh_addc(&out, '"');
    return sh_string(&out);
}

const char *sh_quote_backslash(const char *text) {
    if (!*text) return "''";
    if (sh_has_unprintable(text)) return quote_dollar(text);
    sh_text out = {0};
    for (const char *at = text; *at; at++) {
        if (*at == ',' || is_special_at(text, at)) sh_addc(&out, '\\');
        sh_addc(&out, *at);
    }
    return sh_string(&out);
}

static const char *read_digits(uint32_t *value, const char *at, int base, int most) {
    for (*value = 0; most-- && sh_digit_value(*at) < base; at++)
        *value = *value * (uint32_t)base + (uint32_t)sh_digit_value(*at);
    return at;
}

/* Returns NULL if there is no number at `at`. */
static const char *add_numeric_escape(sh_text *out, const char *at, sh_escapes rules) {
    uint32_t value;
    const char *end;
    if (*at >= '0' && *at <= '7') {
        if (rules == SH_ESCAPE_ECHO && *at != '0') return NULL;
        bool has_prefix = *at == '0' && (rules == SH_ESCAPE_ECHO || rules == SH_ESCAPE_ARGUMENT);
        end = read_digits(&value, at + has_prefix, 8, 3);
    } else if (sh_is_one_of(*at, "xuU") && sh_digit_value(at[1]) < 16) {
        end = read_digits(&value, at + 1, 16, *at == 'x' ? 2 : 4 << (*at == 'U'));
    } else {
        return NULL;
    }
    if ((*at | 0x20) != 'u' || value < 0x80)
        sh_addc(out, (char)value);
    else if (sh_is_utf8())
        add_encoded(out, value);
    else
        sh_addf(out, value > 0xFFFF ? "\\U%08X" : "\\u%04X", value);
    return end;
}

const char *sh_add_escape(sh_text *out, const char *at, sh_escapes rules) {
    bool takes_quotes = rules == SH_ESCAPE_DOLLAR || rules == SH_ESCAPE_FORMAT;
    if (*at == 'c' && !takes_quotes) return NULL;
    if (*at == 'c' && rules == SH_ESCAPE_DOLLAR && at[1]) {
        sh_addc(out, (char)(at[1] == '?' ? 0x7F : at[1] & 0x1F));
        return at + 2 + (at[1] == '\\' && at[2] == '\\');
    }
    if (sh_is_one_of(*at, "'\"?")) {
        if (!takes_quotes) sh_addc(out, '\\');
        sh_addc(out, *at);
        return at + 1;
    }
    if (sh_is_one_of(*at, escape_letters)) {
        sh_addc(out, escaped_bytes[strchr(escape_letters, *at) - escape_letters]);
        return at + 1;
    }
    const char *end = add_numeric_escape(out, at, rules);
    if (!end) sh_addc(out, '\\');
    return end ? end : at;
}

bool sh_add_unescaped(sh_text *out, const char *text, sh_escapes rules) {
    while (text && *text) {
        if (*text == '\\')
            text = sh_add_escape(out, text + 1, rules);
        else
            sh_addc(out, *text++);
    }
    return text != NULL;
}
