/* GNU's styles of quoting a name. */
#include <errno.h>

#include "common/message.h"
#include "common/unicode.h"

const char *const nc_quoting_names[] = {"literal", "shell",   "shell-always", "shell-escape", "shell-escape-always",
                                        "c",       "c-maybe", "escape",       "locale",       "clocale",
                                        NULL};

/* Returns the length of the character at `at`. */
static size_t measure(bool *is_printable, const char *at) {
    uint32_t character;
    size_t len = nc_decode_char(&character, at, at + strnlen(at, 4));
    *is_printable = nc_char_width(character) >= 0;
    return len;
}

static void add_escapes(nc_buffer *out, const char *at, size_t len) {
    for (const char *end = at + len; at < end; at++) {
        if (*at >= '\a' && *at <= '\r')
            nc_buffer_addf(out, "\\%c", "abtnvfr"[*at - '\a']);
        else
            nc_buffer_addf(out, "\\%03o", (unsigned char)*at);
    }
}

static bool has_unprintable(const char *text) {
    bool is_printable = true;
    while (*text && is_printable) text += measure(&is_printable, text);
    return !is_printable;
}

static void add_backslashed(nc_buffer *out, const char *text, const char *open, const char *close) {
    nc_buffer_adds(out, open);
    for (size_t len; *text; text += len) {
        bool is_printable;
        len = measure(&is_printable, text);
        if (*text == '\\' || (*close && nc_starts_with(text, close))) nc_buffer_addc(out, '\\');
        (is_printable ? nc_buffer_add : add_escapes)(out, text, len);
    }
    nc_buffer_adds(out, close);
}

static bool is_special_to_shell(const char *text) {
    if (!*text || *text == '#' || *text == '~' || nc_equal(text, "{") || nc_equal(text, "}")) return true;
    return strpbrk(text, " \t\n\r!\"$&'()*;<=>?[\\^`|");
}

static void add_for_shell(nc_buffer *out, const char *text, bool escapes) {
    if (strchr(text, '\'') && !strpbrk(text, "!\"$&()*;<=>?[\\^`|{}") && !strpbrk(text + 1, "#~") &&
        !has_unprintable(text)) {
        nc_buffer_addf(out, "\"%s\"", text);
        return;
    }
    bool is_escaping = false;
    nc_buffer_addc(out, '\'');
    for (size_t len; *text; text += len) {
        bool is_printable;
        len = measure(&is_printable, text);
        bool needs_escape = escapes && !is_printable;
        if (needs_escape != is_escaping && *text != '\'') nc_buffer_adds(out, needs_escape ? "'$'" : "''");
        is_escaping = needs_escape;
        if (*text == '\'')
            nc_buffer_adds(out, "'\\''");
        else
            (needs_escape ? add_escapes : nc_buffer_add)(out, text, len);
    }
    nc_buffer_addc(out, '\'');
}

static bool can_stay_bare(const char *text, nc_quoting style) {
    switch (style) {
    case NC_QUOTE_LITERAL: return true;
    case NC_QUOTE_SHELL: return !is_special_to_shell(text);
    case NC_QUOTE_SHELL_ESCAPE: return !is_special_to_shell(text) && !has_unprintable(text);
    case NC_QUOTE_C_MAYBE: return !strchr(text, '"') && !has_unprintable(text);
    default: return false;
    }
}

void nc_buffer_add_quoted(nc_buffer *out, const char *text, nc_quoting style) {
    if (can_stay_bare(text, style))
        nc_buffer_adds(out, text);
    else if (style <= NC_QUOTE_SHELL_ESCAPE_ALWAYS)
        add_for_shell(out, text, style >= NC_QUOTE_SHELL_ESCAPE);
    else if (style <= NC_QUOTE_C_MAYBE)
        add_backslashed(out, text, "\"", "\"");
    else if (style == NC_QUOTE_ESCAPE)
        add_backslashed(out, text, "", "");
    else
        add_backslashed(out, text, "‘", "’");
}

static const char *quote(const char *text, nc_quoting style) {
    static nc_buffer results[4];
    static unsigned next;
    int error = errno;
    nc_buffer *out = &results[next++ % NC_COUNT(results)];
    out->len = 0;
    nc_buffer_add_quoted(out, text, style);
    errno = error;
    return nc_buffer_string(out);
}

const char *nc_quote(const char *name) { return quote(name, NC_QUOTE_SHELL_ESCAPE_ALWAYS); }
const char *nc_quote_value(const char *text) { return quote(text, NC_QUOTE_LOCALE); }

const char *nc_quote_if_needed(const char *name) {
    return quote(name, strchr(name, ':') ? NC_QUOTE_SHELL_ESCAPE_ALWAYS : NC_QUOTE_SHELL_ESCAPE);
}
