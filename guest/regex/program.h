/* A pattern as instructions over whole characters. Each names the one that follows it, and instruction 0 is a match. */
#ifndef NC_REGEX_PROGRAM_H
#define NC_REGEX_PROGRAM_H

#include "regex/tree.h"

typedef enum {
    NC_OP_MATCH,
    NC_OP_FAIL,
    NC_OP_CHAR,   /* value */
    NC_OP_FOLDED, /* value */
    NC_OP_SET,    /* set */
    NC_OP_SPLIT,  /* try `next`, then `other` */
    NC_OP_ASSERT, /* value */
    /* The rest are only for backtracking. */
    NC_OP_RUN,      /* set, least, most: as many as possible, then fewer */
    NC_OP_SAVE,     /* value: the register that takes the position */
    NC_OP_PROGRESS, /* value, other: an empty round leaves the loop by `other`; see emit_loop() */
    NC_OP_BACKREF,  /* value, and `other` is whether to fold */
    NC_OP_IS_SET,   /* value */
    NC_OP_BACK,     /* value */
    NC_OP_ORIGIN,
    NC_OP_SKIP,
    NC_OP_ATOMIC, /* these four run the program at `other`, which ends in instruction 0 */
    NC_OP_LOOK,
    NC_OP_NOT,
    NC_OP_CALL,
} nc_rx_op;

typedef struct {
    nc_rx_op op;
    uint32_t next;
    union {
        uint32_t value;
        const nc_rx_set *set;
    };
    union {
        uint32_t other;
        struct {
            uint16_t least, most;
        };
    };
} nc_rx_instruction;

typedef enum {
    NC_RX_FORWARD,  /* for a DFA. If the tree is irregular, it matches more than the tree does. */
    NC_RX_BACKWARD, /* for a DFA that reads from right to left */
    NC_RX_HASTY,    /* for backtracking */
    NC_RX_CAREFUL   /* the same without NC_OP_RUN, so that every choice is a split that can be remembered */
} nc_rx_purpose;

typedef struct {
    NC_LIST(nc_rx_instruction) code;
    uint32_t start;
    uint32_t split_count;    /* each split's `value` is its number */
    uint32_t register_count; /* two for the match and for each group, then two for each loop that needs them */
} nc_rx_program;

/* The caller frees code.items. */
void nc_rx_compile(nc_rx_program *program, nc_rx_tree *tree, nc_rx_purpose purpose);

static inline bool nc_rx_accepts(const nc_rx_instruction *instruction, uint32_t character) {
    if (instruction->op == NC_OP_SET) return nc_rx_set_has(instruction->set, character);
    return instruction->value == (instruction->op == NC_OP_FOLDED ? nc_rx_fold(character) : character);
}

#endif
