#include "regex/literal.h"

#define ONES 0x0101010101010101ULL

typedef struct {
    nc_rx_literal *best, current;
    int best_score;
    bool has_consumed, is_plain;
} chooser;

/* Roughly minus the logarithm of a byte's frequency in prose, code and logs. */
static int rarity(unsigned char byte) {
    static const char letters[] = "24331442275342246222356646";
    if (byte >= 'a' && byte <= 'z') return letters[byte - 'a'] - '0';
    if (byte >= '0' && byte <= '9') return byte <= '2' ? 2 : 3;
    if (byte >= 0x80) return byte >= 0xC0 ? 2 : 5;
    switch (byte) {
    case ' ': return 1;
    case '.':
    case ',':
    case '"':
    case '-':
    case ':':
    case '/': return 3;
    default: return 6;
    }
}

static void end_run(chooser *c) {
    int score = 0;
    for (int i = 0; i < c->current.len; i++) score += rarity(c->current.bytes[i]);
    if (score > c->best_score) *c->best = c->current, c->best_score = score;
    c->current.len = 0;
}

static void interrupt_run(chooser *c) {
    end_run(c);
    c->has_consumed = true;
    c->is_plain = false;
}

static void add_char(chooser *c, const nc_rx_node *node, unsigned flags) {
    char bytes[4];
    size_t len = nc_encode_char(bytes, node->value);
    /* A search for a stray byte could stop in the middle of a character. */
    bool is_stray = node->value >= NC_BAD_BYTE && !(flags & NC_REGEX_BYTES);
    if (is_stray || (node->folds && node->value >= 0x80) || c->current.len + len > NC_RX_MAX_LITERAL) {
        interrupt_run(c);
        return;
    }
    if (!c->current.len) c->current.is_prefix = !c->has_consumed;
    for (size_t i = 0; i < len; i++) {
        c->current.masks[c->current.len] = node->folds ? 0x20 : 0;
        c->current.bytes[c->current.len++] = bytes[i];
    }
    c->has_consumed = true;
}

static void visit(chooser *c, const nc_rx_node *node, unsigned flags) {
    switch (node->kind) {
    case NC_RX_CHAR: add_char(c, node, flags); break;
    case NC_RX_SEQUENCE:
    case NC_RX_GROUP:
        for (const nc_rx_node *child = node->child; child; child = child->next) visit(c, child, flags);
        break;
    case NC_RX_ASSERT:
    case NC_RX_KEEP:
    case NC_RX_LOOK:
    case NC_RX_NOT: c->is_plain = false; break;
    case NC_RX_REPEAT:
        if (node->least) visit(c, node->child, flags);
        interrupt_run(c);
        break;
    default: interrupt_run(c);
    }
}

static uint8_t rarest(const nc_rx_literal *literal, int other_than) {
    int best = 0, best_score = -1;
    for (int i = 0; i < literal->len; i++) {
        /* Neighbours, and repeats of one byte, tend to come together. */
        bool is_related = other_than >= 0 && (literal->bytes[i] == literal->bytes[other_than] || i == other_than + 1 ||
                                              i == other_than - 1);
        int score = 2 * rarity(literal->bytes[i]) - is_related;
        if (i != other_than && score > best_score) best = i, best_score = score;
    }
    return best;
}

void nc_rx_literal_choose(nc_rx_literal *literal, const nc_rx_tree *tree) {
    chooser c = {literal, .is_plain = true};
    literal->len = 0;
    visit(&c, tree->root, tree->flags);
    end_run(&c);
    literal->is_all = c.is_plain && literal->len;
    literal->rare[0] = rarest(literal, -1);
    literal->rare[1] = rarest(literal, literal->rare[0]);
}

static inline uint64_t load(const void *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline bool is_at(const nc_rx_literal *literal, const char *at) {
    size_t i = 0, len = literal->len;
    for (; i + 8 <= len; i += 8)
        if ((load(at + i) | load(literal->masks + i)) != load(literal->bytes + i)) return false;
    for (; i < len; i++)
        if (((unsigned char)at[i] | literal->masks[i]) != literal->bytes[i]) return false;
    return true;
}

typedef struct {
    size_t offsets[2];
    uint64_t bytes[2], masks[2];
} probe;

/* The top bit of a byte is set for each of eight starts at which both rare bytes are right, and for a few others. */
static inline uint64_t candidates(const probe *p, const char *at) {
    uint64_t wrong = ((load(at + p->offsets[0]) | p->masks[0]) ^ p->bytes[0]) |
                     ((load(at + p->offsets[1]) | p->masks[1]) ^ p->bytes[1]);
    return (wrong - ONES) & ~wrong & ONES << 7;
}

static inline __attribute__((always_inline)) const char *find(const nc_rx_literal *literal, const char *at,
                                                              const char *stop, bool folds) {
    size_t a = literal->rare[0], b = literal->rare[1];
    const probe p = {{a, b},
                     {ONES * literal->bytes[a], ONES * literal->bytes[b]},
                     {folds ? ONES * literal->masks[a] : 0, folds ? ONES * literal->masks[b] : 0}};
    for (;;) {
        while (stop - at >= 32 &&
               !(candidates(&p, at) | candidates(&p, at + 8) | candidates(&p, at + 16) | candidates(&p, at + 24)))
            at += 32;
        for (int i = 0; i < 4; i++, at += 8) {
            if (at >= stop) return NULL;
            if (stop - at < 8) at = stop - 8; /* the last word overlaps the one before it */
            for (uint64_t bits = candidates(&p, at); bits; bits &= bits - 1)
                if (is_at(literal, at + __builtin_ctzll(bits) / 8)) return at + __builtin_ctzll(bits) / 8;
        }
    }
}

const char *nc_rx_literal_find(const nc_rx_literal *literal, const char *at, const char *end) {
    if (end - at < literal->len) return NULL;
    const char *stop = end - literal->len + 1;
    if (stop - at >= 8) {
        bool folds = literal->masks[literal->rare[0]] | literal->masks[literal->rare[1]];
        return folds ? find(literal, at, stop, true) : find(literal, at, stop, false);
    }
    for (; at < stop; at++)
        if (is_at(literal, at)) return at;
    return NULL;
}

const char *nc_line_start(const char *start, const char *at, char delimiter) {
    const uint64_t pattern = ONES * (unsigned char)delimiter, low_bits = ONES * 0x7F;
    for (; at - start >= 8; at -= 8) {
        uint64_t word = load(at - 8) ^ pattern, bits = ~(((word & low_bits) + low_bits) | word | low_bits);
        if (bits) return at - __builtin_clzll(bits) / 8;
    }
    while (at > start && at[-1] != delimiter) at--;
    return at;
}
