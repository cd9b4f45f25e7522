#include "kernel/wire.h"

enum { LONGEST_NUMBER = 10, MODE_BITS = 07777 };

void nc_put_number(nc_buf *out, uint64_t number) {
    char bytes[LONGEST_NUMBER];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7) bytes[size++] = (char)(number | 0x80);
    bytes[size++] = (char)number;
    nc_buf_add(out, (nacre_str){bytes, size});
}

void nc_put_signed(nc_buf *out, int64_t number) {
    nc_put_number(out, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}

void nc_put_text(nc_buf *out, nacre_str text) {
    nc_put_number(out, text.len);
    nc_buf_add(out, text);
}

/* The three times are mostly the same, or close. */
void nc_put_stat(nc_buf *out, const nc_stat *stat) {
    const uint64_t fields[] = {stat->type,
                               stat->mode,
                               stat->links,
                               stat->inode,
                               (uint64_t)stat->size,
                               (uint64_t)stat->mtime,
                               (uint64_t)(stat->atime ^ stat->mtime),
                               (uint64_t)(stat->ctime ^ stat->mtime)};
    for (size_t i = 0; i < NC_COUNT(fields); i++) nc_put_number(out, fields[i]);
}

uint64_t nc_take_number(nc_wire *in, uint64_t most) {
    uint64_t number = 0;
    for (size_t i = 0; i < in->rest.len && i < LONGEST_NUMBER; i++) {
        uint64_t byte = (uint8_t)in->rest.ptr[i];
        if (i == LONGEST_NUMBER - 1 && byte > 1) break;
        number |= (byte & 0x7F) << (7 * i);
        if (byte >= 0x80) continue;
        in->rest = nc_str_from(in->rest, i + 1);
        return nc_wire_expect(in, number <= most) ? number : 0;
    }
    nc_wire_expect(in, false);
    return 0;
}

int64_t nc_take_signed(nc_wire *in) {
    uint64_t number = nc_take_number(in, UINT64_MAX);
    return (int64_t)(number & 1 ? ~(number >> 1) : number >> 1);
}

nacre_str nc_take_bytes(nc_wire *in, size_t size) {
    if (!nc_wire_expect(in, size <= in->rest.len) || size == 0) return NC_LIT("");
    nacre_str bytes = {in->rest.ptr, size};
    in->rest = nc_str_from(in->rest, size);
    return bytes;
}

nacre_str nc_take_text(nc_wire *in) { return nc_take_bytes(in, nc_take_number(in, SIZE_MAX)); }

nc_stat nc_take_stat(nc_wire *in) {
    nc_stat stat = {.type = (uint32_t)nc_take_number(in, NC_TYPE_DEVICE)};
    nc_wire_expect(in, stat.type != 0);
    stat.mode = (uint32_t)nc_take_number(in, MODE_BITS);
    stat.links = (uint32_t)nc_take_number(in, UINT32_MAX);
    stat.inode = nc_take_number(in, UINT64_MAX);
    stat.size = nc_take_amount(in);
    stat.mtime = (int64_t)nc_take_number(in, UINT64_MAX);
    stat.atime = (int64_t)nc_take_number(in, UINT64_MAX) ^ stat.mtime;
    stat.ctime = (int64_t)nc_take_number(in, UINT64_MAX) ^ stat.mtime;
    return stat;
}
