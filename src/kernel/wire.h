/* The encoding of saved state: numbers in LEB128, and text after its length. What is read is never trusted. A reader
 * remembers its first failure and from then on gives zeros and empty text, so read freely and check before acting. */
#ifndef NC_KERNEL_WIRE_H
#define NC_KERNEL_WIRE_H

#include "base/buf.h"
#include "kernel/abi.h"

void nc_put_number(nc_buf *out, uint64_t number);
void nc_put_signed(nc_buf *out, int64_t number);
void nc_put_text(nc_buf *out, nacre_str text);
void nc_put_stat(nc_buf *out, const nc_stat *stat);

typedef struct {
    nacre_str rest;
    bool is_bad;
} nc_wire;

/* Fails the reader unless `condition` holds. Returns whether all is still well. */
static inline bool nc_wire_expect(nc_wire *in, bool condition) {
    if (!condition) *in = (nc_wire){NC_LIT(""), true};
    return condition && !in->is_bad;
}

uint64_t nc_take_number(nc_wire *in, uint64_t most);
static inline bool nc_take_flag(nc_wire *in) { return nc_take_number(in, 1); }
static inline int64_t nc_take_amount(nc_wire *in) { return (int64_t)nc_take_number(in, INT64_MAX); }
int64_t nc_take_signed(nc_wire *in);
nacre_str nc_take_bytes(nc_wire *in, size_t size);
nacre_str nc_take_text(nc_wire *in);
nc_stat nc_take_stat(nc_wire *in);

#endif
