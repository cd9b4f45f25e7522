/* The parsed form of a pattern, which every dialect shares. A character is a code point or NC_BAD_BYTE plus a byte. */
#ifndef NC_REGEX_TREE_H
#define NC_REGEX_TREE_H

#include "common/unicode.h"
#include "regex/lines.h"

/* Small allocations that are freed together. */
typedef struct {
    struct nc_rx_block *blocks;
    char *next;
    size_t room, total;
} nc_rx_pool;

/* Zeroed. */
void *nc_rx_take(nc_rx_pool *pool, size_t size);
void nc_rx_pool_dispose(nc_rx_pool *pool);

typedef enum {
    NC_RX_ALNUM,
    NC_RX_ALPHA,
    NC_RX_BLANK,
    NC_RX_CNTRL,
    NC_RX_DIGIT,
    NC_RX_GRAPH,
    NC_RX_LOWER,
    NC_RX_PRINT,
    NC_RX_PUNCT,
    NC_RX_SPACE,
    NC_RX_UPPER,
    NC_RX_XDIGIT,
    NC_RX_WORD,
    NC_RX_ASCII,
    NC_RX_NO_CLASS
} nc_rx_class;

typedef struct {
    uint32_t first, last;
} nc_rx_range;

typedef struct {
    /* Whether each ASCII character is in the set. The rest are false, so that a loop needs no other test. */
    bool has[256];
    /* A character beyond ASCII is in the set if it is in a range, in a class or outside a `complements` class. */
    nc_rx_range *ranges;
    uint32_t range_count, range_capacity;
    uint16_t classes, complements;
    bool is_negated, folds, takes_bad_bytes;
} nc_rx_set;

/* What lies on one side of a position. */
typedef enum { NC_RX_EDGE, NC_RX_NEWLINE, NC_RX_LETTER, NC_RX_OTHER, NC_RX_SIDES } nc_rx_side;

/* An assertion is a truth table, with the bit (before * NC_RX_SIDES + after) set where it holds. */
enum {
    NC_RX_TEXT_START = 0x000F,
    NC_RX_LINE_START = 0x00FF,
    NC_RX_AFTER_LETTER = 0x0F00,
    NC_RX_TEXT_END = 0x1111,
    NC_RX_LINE_END = 0x3333,
    NC_RX_BEFORE_LETTER = 0x4444,
    NC_RX_ALWAYS = 0xFFFF,
    NC_RX_BOUNDARY = NC_RX_AFTER_LETTER ^ NC_RX_BEFORE_LETTER,
    NC_RX_NO_BOUNDARY = NC_RX_ALWAYS ^ NC_RX_BOUNDARY,
    NC_RX_WORD_START = NC_RX_BOUNDARY & NC_RX_BEFORE_LETTER,
    NC_RX_WORD_END = NC_RX_BOUNDARY & NC_RX_AFTER_LETTER,
};

static inline bool nc_rx_holds(uint32_t assertion, unsigned before, unsigned after) {
    return assertion >> (before * NC_RX_SIDES + after) & 1;
}

typedef enum {
    NC_RX_CHAR,     /* value, which is folded if the node folds */
    NC_RX_SET,      /* set */
    NC_RX_ASSERT,   /* value */
    NC_RX_SEQUENCE, /* children; with none it matches the empty string */
    NC_RX_CHOICE,   /* children; with none it matches nothing */
    NC_RX_REPEAT,   /* child, least, most, is_lazy */
    NC_RX_GROUP,    /* child, value */
    NC_RX_KEEP,     /* \K */
    /* No finite automaton can follow the rest. */
    NC_RX_BACKREF, /* value */
    NC_RX_CALL,    /* value: a group, or 0 for the whole pattern */
    NC_RX_IS_SET,  /* value: holds if that group has matched */
    NC_RX_BACK,    /* value: moves back by so many characters */
    NC_RX_ORIGIN,  /* \G: holds where the search began */
    NC_RX_SKIP,    /* (*SKIP)(*FAIL): fails, and the search goes on from here */
    NC_RX_ATOMIC,  /* child */
    NC_RX_LOOK,    /* child */
    NC_RX_NOT      /* child */
} nc_rx_kind;

enum { NC_RX_MAX_COUNT = 32767, NC_RX_UNBOUNDED = 0xFFFF, NC_RX_MAX_NESTING = 250 };

typedef struct nc_rx_node {
    uint8_t kind;
    bool folds, is_lazy;
    uint16_t least, most;
    uint32_t value;
    union {
        const nc_rx_set *set;
        struct nc_rx_node *child;
    };
    struct nc_rx_node *next;
} nc_rx_node;

static inline bool nc_rx_has_children(const nc_rx_node *node) {
    return node->kind != NC_RX_SET && node->child; /* the two share a field */
}

typedef struct {
    nc_rx_node *node;
    nc_span name;
} nc_rx_group;

typedef struct {
    nc_rx_pool pool;
    nc_rx_node *root;
    NC_LIST(nc_rx_group) groups; /* group n is items[n - 1] */
    unsigned flags;
    char newline;
    bool is_perl, has_ascii_words;
    bool has_literal, has_capital; /* kept only for NC_REGEX_SMART_CASE */
    /* Set by nc_rx_study(). */
    bool sees_lines, sees_words, is_irregular, has_memory, has_keep;
} nc_rx_tree;

/* Parses one pattern. On failure it fills the report and returns NULL. */
typedef nc_rx_node *nc_rx_parser(nc_rx_tree *tree, nc_span pattern, nc_regex_report *report);
nc_rx_parser nc_rx_parse_posix;
nc_regex *nc_rx_build(nc_rx_parser *parse, const nc_span *patterns, size_t count, unsigned flags, nc_regex_report *);

/* tree.c */
void nc_rx_tree_dispose(nc_rx_tree *tree);
void nc_rx_note_literal(nc_rx_tree *tree, uint32_t character);
nc_rx_node *nc_rx_new(nc_rx_tree *tree, nc_rx_kind kind, uint32_t value, nc_rx_node *child);
nc_rx_node *nc_rx_new_char(nc_rx_tree *tree, uint32_t character, bool folds);
nc_rx_node *nc_rx_new_assertion(nc_rx_tree *tree, uint32_t assertion);
nc_rx_node *nc_rx_new_repeat(nc_rx_tree *tree, nc_rx_node *child, unsigned least, unsigned most);
/* Numbers a group whose child is yet to be parsed. */
nc_rx_node *nc_rx_new_group(nc_rx_tree *tree, nc_span name);
/* Makes a choice of a list of sequences. In a long list, those that begin alike come to share their beginning. */
nc_rx_node *nc_rx_new_choice(nc_rx_tree *tree, nc_rx_node *first);
/* A sequence of the pattern's characters. */
nc_rx_node *nc_rx_new_text(nc_rx_tree *tree, nc_span text, bool folds);

/* set.c */
nc_rx_set *nc_rx_set_new(nc_rx_tree *tree);
void nc_rx_set_add(nc_rx_tree *tree, nc_rx_set *set, uint32_t first, uint32_t last);
/* If `is_wide` is false, no character beyond ASCII is in the class. */
void nc_rx_set_add_class(nc_rx_tree *tree, nc_rx_set *set, nc_rx_class class, bool is_wide, bool is_complement);
/* Applies folding and negation, after which nothing may be added. */
nc_rx_node *nc_rx_set_finish(nc_rx_tree *tree, nc_rx_set *set, bool folds, bool is_negated);
bool nc_rx_set_has_wide(const nc_rx_set *set, uint32_t character);
static inline bool nc_rx_set_has(const nc_rx_set *set, uint32_t character) {
    return character < 0x80 ? set->has[character & 0x7F] : nc_rx_set_has_wide(set, character);
}
/* Whether it tells some characters beyond ASCII from others. */
static inline bool nc_rx_set_is_wide(const nc_rx_set *set) {
    return set->range_count || set->classes || set->complements;
}
nc_rx_class nc_rx_class_named(nc_span name);
bool nc_rx_class_has(nc_rx_class class, uint32_t character);
/* Characters that differ only in case fold to the same one. Nothing folds into ASCII or out of it. */
uint32_t nc_rx_fold_wide(uint32_t character);
static inline uint32_t nc_rx_fold(uint32_t c) { return c >= 0x80 ? nc_rx_fold_wide(c) : c - 'A' < 26 ? c | 0x20 : c; }

/* study.c */
/* Sets the tree's summary, and returns false if it is too large or too deep to compile. */
bool nc_rx_study(nc_rx_tree *tree);
bool nc_rx_can_be_empty(const nc_rx_node *node);
/* The number of characters in every match, or -1 if it varies. */
int32_t nc_rx_fixed_length(const nc_rx_node *node);
/* Whether every match begins where `assertion` holds. */
bool nc_rx_is_anchored(const nc_rx_node *node, uint32_t assertion);
/* Marks the bytes that a match can begin with. Returns false if it need not begin with any. */
bool nc_rx_first_bytes(bool first[256], const nc_rx_node *node);

static inline size_t nc_rx_decode(const nc_rx_tree *tree, uint32_t *character, const char *at, const char *end) {
    *character = (unsigned char)*at;
    if (*character < 0x80) return 1;
    if (!(tree->flags & NC_REGEX_BYTES)) return nc_decode_multibyte(character, at, end);
    *character += NC_BAD_BYTE;
    return 1;
}

/* Decodes the character that ends at `at`. Needs start < at. */
size_t nc_rx_decode_before(const nc_rx_tree *tree, uint32_t *character, const char *start, const char *at);
nc_rx_side nc_rx_side_of(const nc_rx_tree *tree, uint32_t character);
nc_rx_side nc_rx_side_before(const nc_rx_tree *tree, const char *start, const char *at);
nc_rx_side nc_rx_side_after(const nc_rx_tree *tree, const char *at, const char *end);

#endif
