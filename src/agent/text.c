#include "agent/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"

enum { OWN_ERROR = 125 };

void *nc_must(const void *pointer) {
    if (pointer) return (void *)pointer;
    (void)fputs("nacre: out of memory\n", stderr);
    _exit(OWN_ERROR);
}

nacre_str nc_copy(nc_arena *arena, nacre_str text) {
    return (nacre_str){nc_must(nc_arena_copy(arena, text).ptr), text.len};
}

nacre_str nc_keep(nc_arena *arena, nc_buf *text) {
    nc_must(text->status == NACRE_OK ? text : NULL);
    nacre_str kept = nc_copy(arena, nc_buf_str(text));
    nc_buf_dispose(text);
    return kept;
}

nacre_str nc_keep_bytes(nc_arena *arena, nacre_bytes *bytes) {
    nacre_str kept = nc_copy(arena, (nacre_str){bytes->ptr, bytes->len});
    nacre_bytes_free(bytes);
    return kept;
}

static void write_list(nc_buf *out, const char *format, va_list args) {
    for (const char *mark; *(mark = strchrnul(format, '%')); format = mark + 2) {
        nc_buf_add(out, (nacre_str){format, (size_t)(mark - format)});
        if (mark[1] == 'd') {
            nc_buf_addf(out, "%" PRId64, va_arg(args, int64_t));
        } else if (mark[1] == 'J') {
            nc_json_write(out, va_arg(args, const nc_json *), NULL);
        } else {
            nacre_str text = (mark[1] | 0x20) == 's' ? nacre_cstr(va_arg(args, const char *)) : va_arg(args, nacre_str);
            (mark[1] & 0x20 ? nc_buf_add : nc_json_write_string)(out, text);
        }
    }
    nc_buf_adds(out, format);
}

void nc_write(nc_buf *out, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_list(out, format, args);
    va_end(args);
}

nacre_str nc_format(nc_arena *arena, const char *format, ...) {
    nc_buf text = nc_new_text();
    va_list args;
    va_start(args, format);
    write_list(&text, format, args);
    va_end(args);
    return nc_keep(arena, &text);
}

nacre_str nc_trim(nacre_str text) {
    while (text.len && (unsigned char)text.ptr[text.len - 1] <= ' ') text.len--;
    while (text.len && (unsigned char)text.ptr[0] <= ' ') text = nc_str_from(text, 1);
    return text;
}

nacre_str nc_abridge(nc_arena *arena, nacre_str text, size_t most) {
    if (text.len <= most) return nc_copy(arena, text);
    nacre_str head = nc_utf8_prefix(text, most / 2),
              tail = nc_str_from(text, nc_utf8_prefix(text, text.len - most / 2).len);
    return nc_format(arena, "%t\n[%d bytes cut]\n%t", head, (int64_t)(text.len - head.len - tail.len), tail);
}

const nc_json *nc_parse(nc_arena *arena, nacre_str text) {
    nc_json *value = nc_must(nc_arena_alloc(arena, 1, sizeof *value));
    nacre_status status = nc_json_parse(value, &(nc_json_reader){arena}, nc_copy(arena, text));
    nc_must(status == NACRE_ENOMEM ? NULL : value);
    return status == NACRE_OK ? value : NULL;
}

const nc_json *nc_at(const nc_json *value, const char *path, nc_json_type type) {
    for (nacre_str rest = nacre_cstr(path), step; value && nc_str_split(&step, &rest, '.');) {
        bool is_first_item = value->type == NC_JSON_ARRAY && value->array.count && nc_str_is(step, "0");
        value = is_first_item ? value->array.items : nc_json_find(value, step);
    }
    return value && value->type == type ? value : NULL;
}

nacre_str nc_text_at(const nc_json *value, const char *path) {
    value = nc_at(value, path, NC_JSON_STRING);
    return value ? value->text : NC_LIT("");
}

int64_t nc_number_at(const nc_json *value, const char *path) {
    static const int64_t largest = INT64_C(1) << 53; /* so that sums cannot overflow */
    value = nc_at(value, path, NC_JSON_NUMBER);
    int64_t number = value ? strtoll(value->text.ptr, NULL, 10) : 0;
    return NC_MAX(-largest, NC_MIN(number, largest));
}
