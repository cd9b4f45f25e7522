#include "gate/fingerprint.h"

#include "base/sort.h"
#include "gate/number.h"
#include "gate/value.h"

enum { LONGEST_PLAIN_INTEGER = 21, HASH_PIECE = 1 << 12 };

typedef struct {
    const nc_json *object;
    nc_work *work;
} key_sort;

/* In UTF-16, characters past U+FFFF come before U+E000 to U+FFFF, whose UTF-8 begins with EE or EF. */
static int utf16_rank(char byte) { return (uint8_t)byte + ((uint8_t)byte >> 1 == 0xEE >> 1 ? 0x100 : 0); }

static int order_keys(uint32_t first, uint32_t second, void *context) {
    const key_sort *sort = context;
    nacre_str a = sort->object->object.members[first].key, b = sort->object->object.members[second].key;
    size_t shared = NC_MIN(a.len, b.len);
    if (!nc_work_spend(sort->work, shared / 4)) return 0;
    for (size_t i = 0; i < shared; i++)
        if (a.ptr[i] != b.ptr[i]) return utf16_rank(a.ptr[i]) - utf16_rank(b.ptr[i]);
    return (a.len > b.len) - (a.len < b.len);
}

/* A normalised number is already as ECMAScript writes it, except that its exponents begin sooner. */
static void add_number(nc_buf *out, nacre_str text) {
    nc_number number = nc_number_read(text);
    if (!nc_str_has(text, 'e') || number.exponent < 0 || number.count + number.exponent > LONGEST_PLAIN_INTEGER) {
        nc_buf_add(out, text);
        return;
    }
    for (const char *at = text.ptr; *at != 'e'; at++)
        if (*at != '.') nc_buf_addc(out, *at);
    for (int64_t i = 0; i < number.exponent; i++) nc_buf_addc(out, '0');
}

static void add_value(nc_buf *out, const nc_json *value, nc_work *work);

static void add_container(nc_buf *out, const nc_json *value, nc_work *work) {
    uint32_t count = nc_value_size(value);
    uint32_t *order = value->type == NC_JSON_OBJECT ? nc_work_alloc(work, count * sizeof *order) : NULL;
    for (uint32_t i = 0; order && i < count; i++) order[i] = i;
    if (order && !nc_sort(order, count, order_keys, &(key_sort){value, work}, work->meter))
        nc_work_halt(work, NC_HALT_METER);
    nc_buf_addc(out, order ? '{' : '[');
    for (uint32_t i = 0; i < count && !work->halt; i++) {
        if (i) nc_buf_addc(out, ',');
        if (order) add_value(out, &(nc_json){NC_JSON_STRING, .text = value->object.members[order[i]].key}, work);
        if (order) nc_buf_addc(out, ':');
        add_value(out, nc_value_child(value, order ? order[i] : i), work);
    }
    nc_buf_addc(out, order ? '}' : ']');
    nc_work_free(work, order);
}

static void add_value(nc_buf *out, const nc_json *value, nc_work *work) {
    if (!nc_work_spend(work, 8 + (value->type == NC_JSON_NUMBER ? value->text.len : 0))) return;
    if (value->type == NC_JSON_NUMBER)
        add_number(out, value->text);
    else if (value->type < NC_JSON_ARRAY)
        nc_json_write(out, value, work->meter);
    else
        add_container(out, value, work);
}

nc_digest nc_fingerprint(nacre_str tool, const nc_json *args, nc_work *work) {
    nc_buf text = nc_buf_make(work->arena->heap, SIZE_MAX);
    nc_buf_adds(&text, "{\"args\":");
    add_value(&text, args, work);
    nc_buf_adds(&text, ",\"tool\":");
    nc_json_write_string(&text, tool);
    nc_buf_addc(&text, '}');
    nc_work_check(work, &text);
    nc_sha256 hash = nc_sha256_start();
    for (size_t at = 0, piece; at < text.len; at += piece) {
        piece = NC_MIN(text.len - at, HASH_PIECE);
        if (!nc_work_spend(work, piece)) break;
        nc_sha256_add(&hash, (nacre_str){text.ptr + at, piece});
    }
    nc_buf_dispose(&text);
    return nc_sha256_hex(&hash);
}
