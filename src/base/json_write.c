#include "base/json.h"

#include "base/utf8.h"

enum { STEPS_PER_VALUE = 8, STRING_PIECE = 1 << 12 };

/* Returns how many bytes at the start of `text` need no escape. */
static size_t plain_length(nacre_str text) {
    size_t at = 0;
    while (at < text.len) {
        unsigned char byte = (unsigned char)text.ptr[at];
        if (byte < ' ' || byte == '"' || byte == '\\') break;
        uint32_t code_point;
        size_t len = byte < 0x80 ? 1 : nc_utf8_decode(&code_point, nc_str_from(text, at));
        if (len == 0) break;
        at += len;
    }
    return at;
}

static void add_escape(nc_buf *out, unsigned char byte) {
    static const char meanings[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt", hex[] = "0123456789abcdef";
    const char *known = memchr(meanings, byte, sizeof meanings - 1);
    if (known)
        nc_buf_add(out, (nacre_str){(char[]){'\\', letters[known - meanings]}, 2});
    else if (byte < ' ')
        nc_buf_add(out, (nacre_str){(char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6});
    else
        nc_buf_add(out, NC_LIT(NC_REPLACEMENT));
}

static void add_escaped(nc_buf *out, nacre_str text) {
    for (;;) {
        size_t len = plain_length(text);
        nc_buf_add(out, (nacre_str){text.ptr, len});
        if (len == text.len) return;
        add_escape(out, (unsigned char)text.ptr[len]);
        text = nc_str_from(text, len + 1);
    }
}

static bool may_go_on(nc_buf *out, nc_meter *meter, size_t steps) {
    if (out->status == NACRE_OK && !nc_meter_spend(meter, steps)) out->status = NACRE_ELIMIT;
    return out->status == NACRE_OK;
}

static void write_string(nc_buf *out, nacre_str text, nc_meter *meter) {
    nc_buf_addc(out, '"');
    while (text.len) {
        nacre_str piece = nc_utf8_prefix(text, STRING_PIECE);
        if (!may_go_on(out, meter, piece.len / 4)) return;
        add_escaped(out, piece);
        text = nc_str_from(text, piece.len);
    }
    nc_buf_addc(out, '"');
}

void nc_json_write_string(nc_buf *out, nacre_str text) { write_string(out, text, NULL); }

static void write_array(nc_buf *out, const nc_json *value, nc_meter *meter) {
    nc_buf_addc(out, '[');
    for (uint32_t i = 0; i < value->array.count && out->status == NACRE_OK; i++) {
        if (i) nc_buf_addc(out, ',');
        nc_json_write(out, &value->array.items[i], meter);
    }
    nc_buf_addc(out, ']');
}

static void write_object(nc_buf *out, const nc_json *value, nc_meter *meter) {
    nc_buf_addc(out, '{');
    for (uint32_t i = 0; i < value->object.count && out->status == NACRE_OK; i++) {
        if (i) nc_buf_addc(out, ',');
        write_string(out, value->object.members[i].key, meter);
        nc_buf_addc(out, ':');
        nc_json_write(out, &value->object.members[i].value, meter);
    }
    nc_buf_addc(out, '}');
}

void nc_json_write(nc_buf *out, const nc_json *value, nc_meter *meter) {
    if (!may_go_on(out, meter, STEPS_PER_VALUE)) return;
    switch (value->type) {
    case NC_JSON_NULL: nc_buf_add(out, NC_LIT("null")); break;
    case NC_JSON_FALSE: nc_buf_add(out, NC_LIT("false")); break;
    case NC_JSON_TRUE: nc_buf_add(out, NC_LIT("true")); break;
    case NC_JSON_NUMBER: nc_buf_add(out, value->text); break;
    case NC_JSON_STRING: write_string(out, value->text, meter); break;
    case NC_JSON_ARRAY: write_array(out, value, meter); break;
    case NC_JSON_OBJECT: write_object(out, value, meter); break;
    }
}
