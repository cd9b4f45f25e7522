/* Character references. */
#include <ctype.h>

#include "web/html.h"

enum { LONGEST_NAME = 32 };

static int compare_names(const void *name, const void *row) { return strcmp(name, *(const char *const *)row); }

static const char *named(const char *name) {
    static NC_LIST(const char *) rows;
    size_t size = 0;
    const char *table = rows.count ? NULL : nc_sys_fetch(&size, NC_SYS_ASSET, (int64_t[]){nc_text("entities")}, 1);
    for (size_t at = 0; table && at < size; at += strlen(table + at) + 1) {
        NC_APPEND(rows, table + at);
        at += strlen(table + at) + 1;
    }
    if (!rows.count) nc_die_errno("cannot load the table of named characters");
    const char **row = (const char **)bsearch(name, (void *)rows.items, rows.count, sizeof *rows.items, compare_names);
    return row ? *row + strlen(*row) + 1 : NULL;
}

/* These take what follows the "&", and return where the reference ends, or NULL if it is none. */

static const char *add_numbered(nc_buffer *out, const char *at, const char *end) {
    static const uint16_t windows_1252[] = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
    bool is_hex = end - at > 1 && (at[1] | 0x20) == 'x';
    const char *digits = at + 1 + is_hex;
    uint32_t code = 0;
    for (at = digits; at < end && (is_hex ? isxdigit((unsigned char)*at) : isdigit((unsigned char)*at)); at++)
        code =
            NC_MIN(code * (is_hex ? 16 : 10) + (uint32_t)(*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10), 0x110000);
    if (at == digits) return NULL;
    if (code >= 0x80 && code < 0xA0) code = windows_1252[code - 0x80];
    nc_buffer_add_char(out, !code || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0xFFFD : code);
    return at + (at < end && *at == ';');
}

static const char *add_named(nc_buffer *out, const char *at, const char *end, bool is_attribute) {
    char name[LONGEST_NAME + 2] = {0};
    size_t len = 0;
    while (len < LONGEST_NAME && at + len < end && isalnum((unsigned char)at[len])) len++;
    len += at + len < end && at[len] == ';';
    for (memcpy(name, at, len); len; name[--len] = 0) {
        const char *text = named(name);
        if (!text) continue;
        /* In a link, "&copy=1" is a parameter. */
        if (is_attribute && at[len - 1] != ';' && at + len < end && (at[len] == '=' || isalnum((unsigned char)at[len])))
            return NULL;
        nc_buffer_add(out, text, strlen(text));
        return at + len;
    }
    return NULL;
}

char *nc_html_decode(const char *at, const char *end, bool is_attribute) {
    nc_buffer out = {0};
    for (const char *mark; (mark = nc_find_byte(at, end, '&'));) {
        nc_buffer_add(&out, at, (size_t)(mark++ - at));
        at = mark < end && *mark == '#' ? add_numbered(&out, mark, end) : add_named(&out, mark, end, is_attribute);
        if (!at) nc_buffer_addc(&out, '&'), at = mark;
    }
    nc_buffer_add(&out, at, (size_t)(end - at));
    return nc_buffer_string(&out);
}
