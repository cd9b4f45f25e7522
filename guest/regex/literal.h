/* Text that every match must hold, and a fast search for it. */
#ifndef NC_REGEX_LITERAL_H
#define NC_REGEX_LITERAL_H

#include "regex/tree.h"

enum { NC_RX_MAX_LITERAL = 64 };

typedef struct {
    /* Text matches where (text[i] | masks[i]) == bytes[i]. A mask is 0x20 for a letter of either case. */
    unsigned char bytes[NC_RX_MAX_LITERAL], masks[NC_RX_MAX_LITERAL];
    uint8_t len;     /* 0 if there is none */
    uint8_t rare[2]; /* where the two bytes are that text is least likely to hold */
    bool is_prefix;  /* every match begins with it */
    bool is_all;     /* the pattern is nothing else */
} nc_rx_literal;

void nc_rx_literal_choose(nc_rx_literal *literal, const nc_rx_tree *tree);
/* Returns where it first occurs, or NULL. */
const char *nc_rx_literal_find(const nc_rx_literal *literal, const char *at, const char *end);

#endif
