#include "mcp/header.h"

#include "base/base64.h"

#define OPENING "=?base64?"
#define CLOSING "?="

static bool is_plain(nacre_str value) {
    for (size_t i = 0; i < value.len; i++) {
        unsigned char byte = (unsigned char)value.ptr[i];
        if (byte < ' ' || byte > '~' || (byte == ' ' && (i == 0 || i + 1 == value.len))) return false;
    }
    return !nc_str_starts(value, NC_LIT(OPENING)) || !nc_str_is(nc_str_from(value, value.len - 2), CLOSING);
}

static void add_encoded(nc_buf *out, nacre_str value) {
    nc_buf_adds(out, OPENING);
    nc_base64_encode(out, value);
    nc_buf_adds(out, CLOSING);
}

void nc_mcp_header_encode(nc_buf *out, nacre_str value) { (is_plain(value) ? nc_buf_add : add_encoded)(out, value); }

bool nc_mcp_header_says(nacre_str header, nacre_str value) {
    if (!header.ptr) return false;
    if (is_plain(value) && nc_str_eq(header, value)) return true;
    nc_buf encoded = nc_buf_make(NULL, header.len);
    add_encoded(&encoded, value);
    bool is_same = encoded.status == NACRE_OK && nc_str_eq(nc_buf_str(&encoded), header);
    nc_buf_dispose(&encoded);
    return is_same;
}
