/* Text: its encoding, its line ends, and a guess at its language. */
#include <ctype.h>

#include "files/file.h"
#include "regex/regex.h"

enum { LONG_LINE = 300, JSON_DEPTH = 200, SEARCHED = 8 << 10, CSV_ROWS = 10 };

#define INTERPRETER(names) "\\`#! ?(/usr)?(/local)?/bin/(env +)?(" names ")[0-9.]*( .*)?\r?$"

/* The first that matches wins. A description that ends in a comma is followed by the encoding. */
static const struct {
    const char *pattern, *description, *type;
    bool is_script;
} languages[] = {
    {"\\`#! ?/bin/sh\\>", "POSIX shell script,", "text/x-shellscript", true},
    {INTERPRETER("bash"), "Bourne-Again shell script,", "text/x-shellscript", true},
    {INTERPRETER("python"), "Python script,", "text/x-script.python", true},
    {INTERPRETER("node"), "Node.js script executable,", "application/javascript"},
    {INTERPRETER("perl"), "Perl script text executable", "text/x-perl"},
    {INTERPRETER("ruby"), "Ruby script,", "text/x-ruby", true},
    {INTERPRETER("awk"), "awk script,", "text/x-awk", true},
    {"\\`(<\\?xml[^>]*>[[:space:]]*)?<svg\\>", "SVG Scalable Vector Graphics image", "image/svg+xml"},
    {"\\`<\\?xml version=.1\\.0", "XML 1.0 document,", "text/xml"},
    {"\\`<\\?php", "PHP script,", "text/x-php"},
    {"\\`diff ", "diff output,", "text/x-diff"},
    {"^--- .*\n\\+\\+\\+ .*\n@@", "unified diff output,", "text/x-diff"},
    {"<(!DOCTYPE html|!doctype html|html|head|title|HTML)[ >]", "HTML document,", "text/html"},
    {"^#include *[<\"]", "C source,", "text/x-c"},
    {"^from [[:alnum:]_.]+ import |^ *def [[:alnum:]_]+\\(.*\\):\r?$|^import [[:alnum:]_.]+\r?$", "Python script,",
     "text/x-script.python", true},
    {"^(const|let|var) .*= *require\\(|^import .* from ['\"]|^export (default|const|function) |^['\"]use "
     "strict['\"]|^module\\.exports",
     "JavaScript source,", "application/javascript"},
};

static const char *skip_space(const char *at) { return at + strspn(at, " \t\r\n"); }

static const char *skip_json_string(const char *at) {
    if (*at != '"') return NULL;
    for (at++; *at != '"'; at++)
        if (!*at || (*at == '\\' && !*++at)) return NULL;
    return skip_space(at + 1);
}

/* Returns what follows the value and its spaces, or NULL. */
static const char *skip_json(const char *at, int depth) {
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; i < NC_COUNT(words); i++)
        if (nc_starts_with(at, words[i])) return skip_space(at + strlen(words[i]));
    if (isdigit((unsigned char)at[*at == '-'])) return skip_space(at + strspn(at, "0123456789+-.eE"));
    if ((*at != '[' && *at != '{') || depth > JSON_DEPTH) return skip_json_string(at);
    char close = *at == '[' ? ']' : '}';
    if (*skip_space(at + 1) == close) return skip_space(skip_space(at + 1) + 1);
    do {
        if (close == '}' && (!(at = skip_json_string(skip_space(at + 1))) || *at != ':')) return NULL;
        if (!(at = skip_json(skip_space(at + 1), depth + 1))) return NULL;
    } while (*at == ',');
    return *at == close ? skip_space(at + 1) : NULL;
}

static bool is_csv(const char *at) {
    int rows = 0, commas = 0, expected = 0;
    for (bool is_quoted = false; *at && rows < CSV_ROWS; at++) {
        is_quoted ^= *at == '"';
        commas += !is_quoted && *at == ',';
        if (is_quoted || *at != '\n') continue;
        if (!commas || (rows++ && commas != expected)) return false;
        expected = commas, commas = 0;
    }
    return rows > 2;
}

static bool recognise_data(nc_file_kind *kind, const char *text) {
    const char *start = skip_space(text), *rest = *start == '[' || *start == '{' ? skip_json(start, 0) : NULL,
               *description;
    if (rest && !*rest)
        description = "JSON text data", kind->type = "application/json";
    else if (rest && *rest == *start && skip_json(rest, 0))
        description = "New Line Delimited JSON text data", kind->type = "application/x-ndjson";
    else if (is_csv(text))
        description = "CSV text", kind->type = "text/csv";
    else
        return false;
    nc_buffer_adds(&kind->description, description);
    return true;
}

/* Returns whether the encoding should follow. */
static bool recognise_language(nc_file_kind *kind, nc_span data, bool *is_script) {
    bool has_interpreter = nc_starts_with(data.ptr, "#!");
    for (size_t i = 0; i < NC_COUNT(languages); i++) {
        const char *pattern = languages[i].pattern, *description = languages[i].description, *error;
        if (has_interpreter != nc_starts_with(pattern, "\\`#!")) continue;
        nc_regex *regex = nc_regex_compile(pattern, strlen(pattern), NC_REGEX_EXTENDED | NC_REGEX_MULTILINE, &error);
        bool is_match = nc_regex_test(regex, data.ptr, NC_MIN(data.len, (size_t)SEARCHED));
        nc_regex_free(regex);
        if (!is_match) continue;
        bool continues = description[strlen(description) - 1] == ',';
        nc_buffer_addf(&kind->description, continues ? "%s " : "%s", description);
        kind->type = languages[i].type, *is_script = languages[i].is_script;
        return continues;
    }
    if (!(*is_script = has_interpreter)) return true;
    const char *name = data.ptr + 2 + strspn(data.ptr + 2, " ");
    if (nc_starts_with(name, "/usr/bin/env ")) name += strlen("/usr/bin/env ");
    nc_buffer_addf(&kind->description, "a %.*s script, ", (int)strcspn(name, "\r\n"), name);
    return true;
}

/* Returns NULL for what is not text. */
static const char *recognise_encoding(nc_file_kind *kind, nc_span data) {
    bool has_high_controls = false;
    for (size_t i = 0; i < data.len; i++) {
        unsigned char byte = (unsigned char)data.ptr[i];
        if (byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033') || byte == 0x7F) return NULL;
        has_high_controls |= byte >= 0x80 && byte < 0xA0;
    }
    if (nc_is_ascii(data.ptr, data.len)) return kind->charset = "us-ascii", "ASCII text";
    if (nc_is_utf8(data.ptr, data.len))
        return kind->charset = "utf-8", nc_starts_with(data.ptr, "\xEF\xBB\xBF") ? "Unicode text, UTF-8 (with BOM) text"
                                                                                 : "Unicode text, UTF-8 text";
    kind->charset = has_high_controls ? "unknown-8bit" : "iso-8859-1";
    return has_high_controls ? "Non-ISO extended-ASCII text" : "ISO-8859 text";
}

static void add_line_details(nc_buffer *out, nc_span data) {
    bool has_crlf = false, has_cr = false, has_lf = false;
    size_t longest = 0;
    for (const char *at = data.ptr, *end = at + data.len; at < end; at++) {
        size_t len = strcspn(at, "\r\n");
        longest = NC_MAX(longest, nc_char_count(at, len));
        at += len;
        if (nc_starts_with(at, "\r\n"))
            has_crlf = true, at++;
        else
            has_cr |= *at == '\r', has_lf |= *at == '\n';
    }
    if (longest > LONG_LINE) nc_buffer_addf(out, ", with very long lines (%zu)", longest);
    const char *ends = nc_format("%s%s%s", has_crlf ? ", CRLF" : "", has_cr ? ", CR" : "", has_lf ? ", LF" : "");
    if (has_crlf || has_cr || !has_lf) nc_buffer_addf(out, ", with%s line terminators", *ends ? ends + 1 : " no");
    if (strchr(data.ptr, '\033')) nc_buffer_adds(out, ", with escape sequences");
    if (strchr(data.ptr, '\b')) nc_buffer_adds(out, ", with overstriking");
}

static bool recognise_utf16(nc_file_kind *kind, nc_span data) {
    bool is_little = nc_starts_with(data.ptr, "\xFF\xFE");
    if (!is_little && !nc_starts_with(data.ptr, "\xFE\xFF")) return false;
    nc_buffer narrow = {0};
    for (size_t i = 2; i + 1 < data.len; i += 2)
        nc_buffer_addc(&narrow,
                       data.ptr[i + is_little] || data.ptr[i + !is_little] < 0 ? 'x' : data.ptr[i + !is_little]);
    bool is_text = recognise_encoding(kind, (nc_span){nc_buffer_string(&narrow), narrow.len});
    if (is_text) {
        kind->charset = is_little ? "utf-16le" : "utf-16be";
        nc_buffer_addf(&kind->description, "Unicode text, UTF-16, %s-endian text", is_little ? "little" : "big");
        add_line_details(&kind->description, (nc_span){narrow.ptr, narrow.len});
    }
    free(narrow.ptr);
    return is_text;
}

void nc_recognise_text(nc_file_kind *kind, nc_span data, bool is_whole) {
    kind->type = "text/plain";
    if (recognise_utf16(kind, data)) return;
    /* The part that was read may stop inside a character. */
    for (int i = 0; !is_whole && i < 3 && !nc_is_utf8(data.ptr, data.len); i++) data.len--;
    const char *encoding = recognise_encoding(kind, data);
    bool is_script = false;
    if (!encoding) {
        nc_buffer_adds(&kind->description, "data");
        kind->type = "application/octet-stream";
    } else if (!recognise_data(kind, data.ptr) && recognise_language(kind, data, &is_script)) {
        nc_buffer_addf(&kind->description, "%s%s", encoding, is_script ? " executable" : "");
        add_line_details(&kind->description, data);
    }
}
