/* A state is the list of instructions that threads have reached, best first, and the side that the last character was
 * on. Assertions need the next character too, so a match shows one step late: `has_matched` means that one ended just
 * before the character that led here.
 *
 * For the leftmost longest match, threads that began at the same place form a rank, and a match drops all later ranks.
 * For Perl's, it drops all later threads. Either way no more begin, so the last match seen is the answer. */
#include "regex/dfa.h"

#include <stdlib.h>

#include "regex/program.h"

enum {
    WIDE_CACHE_SIZE = 4096,
    LEAST_CACHE = 4 << 20,
    MOST_CACHE = 32 << 20,
    SKIP_SAMPLE = 64,
    LEAST_USEFUL_SKIP = 8,
    LONGEST_SORTED_RANK = 32,
};
#define RANK_END UINT32_MAX
#define END_OF_TEXT UINT32_MAX

/* A transition is the address of a state. The fast loop stops at one with this bit, which alone means "not known". */
enum { STOP = 1 };

typedef struct state {
    struct state *chain;
    const uint32_t *threads;
    uint32_t thread_count, hash;
    uint8_t side;
    bool has_matched, is_seeding; /* while it is seeding, a new thread begins at every character */
    bool is_dead, is_idle;
    uintptr_t next[]; /* by column */
} state;

/* The columns for ASCII follow these. Characters beyond it share a column that is never filled. */
enum { WIDE_COLUMN, END_COLUMN, FIRST_ASCII_COLUMN };

typedef struct {
    const state *from;
    uint32_t character;
    state *to;
} wide_transition;

/* How to pass over text while no thread is alive. */
typedef enum { SKIP_NOTHING, SKIP_TO_LITERAL, SKIP_TO_LINE, SKIP_TO_FIRST_BYTE } skip_method;

struct nc_rx_dfa {
    uint8_t columns[256], sides[128];
    size_t column_count;
    const nc_rx_tree *tree;
    nc_rx_program program;
    bool is_anchored, stops_at_first_match, tells_wide_apart;

    nc_rx_pool states;
    state **buckets, *starts[NC_RX_SIDES];
    size_t bucket_count, state_count, cache_limit;
    wide_transition *wide;

    /* Scratch for one step. An instruction has been met in this step if its stamp is the current one. */
    uint32_t *visited, *queued, *stack, *threads;
    uint32_t stamp, thread_count;

    skip_method skip;
    const nc_rx_literal *literal;
    size_t skip_count, skipped_bytes;
    bool first[256];
};

/* Splits each column into the characters that `has` marks and those that it does not. */
static void split_columns(nc_rx_dfa *dfa, const bool *has) {
    uint8_t renamed[2][128 + FIRST_ASCII_COLUMN] = {0};
    dfa->column_count = FIRST_ASCII_COLUMN;
    for (int c = 0; c < 128; c++) {
        uint8_t *column = &renamed[has[c]][dfa->columns[c]];
        if (!*column) *column = dfa->column_count++;
        dfa->columns[c] = *column;
    }
}

/* Characters that nothing in the pattern tells apart share a column. */
static void assign_columns(nc_rx_dfa *dfa) {
    bool is_named[128] = {0}, is_letter[128];
    const nc_rx_set *last_set = NULL;
    for (int c = 0; c < 128; c++) is_letter[c] = (dfa->sides[c] = nc_rx_side_of(dfa->tree, c)) == NC_RX_LETTER;
    split_columns(dfa, is_letter);
    is_named[(int)dfa->tree->newline] = true;
    dfa->tells_wide_apart = dfa->tree->sees_words;
    for (size_t i = 0; i < dfa->program.code.count; i++) {
        const nc_rx_instruction *instruction = &dfa->program.code.items[i];
        if (instruction->op == NC_OP_SET && instruction->set != last_set) {
            split_columns(dfa, (last_set = instruction->set)->has);
            dfa->tells_wide_apart |= nc_rx_set_is_wide(last_set);
        } else if (instruction->op == NC_OP_CHAR || instruction->op == NC_OP_FOLDED) {
            dfa->tells_wide_apart |= instruction->value >= 0x80;
            if (instruction->value >= 0x80) continue;
            is_named[instruction->value] = true;
            if (instruction->op == NC_OP_FOLDED) is_named[instruction->value ^ 0x20] = true;
        }
    }
    uint8_t renamed[128 + FIRST_ASCII_COLUMN] = {0};
    dfa->column_count = FIRST_ASCII_COLUMN;
    for (int c = 0; c < 128; c++) {
        if (!is_named[c] && !renamed[dfa->columns[c]]) renamed[dfa->columns[c]] = dfa->column_count++;
        dfa->columns[c] = is_named[c] ? dfa->column_count++ : renamed[dfa->columns[c]];
    }
}

static skip_method choose_skip(nc_rx_dfa *dfa) {
    if (dfa->is_anchored) return SKIP_NOTHING;
    if (nc_rx_is_anchored(dfa->tree->root, NC_RX_LINE_START)) return SKIP_TO_LINE;
    if (dfa->literal->len && dfa->literal->is_prefix) return SKIP_TO_LITERAL;
    return nc_rx_first_bytes(dfa->first, dfa->tree->root) ? SKIP_TO_FIRST_BYTE : SKIP_NOTHING;
}

nc_rx_dfa *nc_rx_dfa_new(nc_rx_tree *tree, const nc_rx_literal *literal, bool is_backward) {
    nc_rx_dfa *dfa = nc_allocate(1, sizeof *dfa);
    dfa->tree = tree;
    dfa->literal = literal;
    dfa->is_anchored = is_backward || nc_rx_is_anchored(tree->root, NC_RX_TEXT_START);
    dfa->stops_at_first_match = tree->is_perl && !is_backward;
    dfa->skip = choose_skip(dfa);
    nc_rx_compile(&dfa->program, tree, is_backward ? NC_RX_BACKWARD : NC_RX_FORWARD);
    assign_columns(dfa);
    size_t size = dfa->program.code.count;
    dfa->cache_limit = NC_MIN(LEAST_CACHE + 256 * (uint64_t)size, MOST_CACHE);
    dfa->visited = nc_allocate(5 * (uint64_t)size, sizeof(uint32_t));
    dfa->queued = dfa->visited + size;
    dfa->stack = dfa->queued + size;
    dfa->threads = dfa->stack + size; /* with room to end a rank after each */
    return dfa;
}

static void forget_states(nc_rx_dfa *dfa) {
    nc_rx_pool_dispose(&dfa->states);
    free((void *)dfa->buckets);
    free(dfa->wide);
    dfa->buckets = NULL;
    dfa->wide = NULL;
    dfa->bucket_count = dfa->state_count = 0;
    memset((void *)dfa->starts, 0, sizeof dfa->starts);
}

void nc_rx_dfa_free(nc_rx_dfa *dfa) {
    if (!dfa) return;
    forget_states(dfa);
    free(dfa->program.code.items);
    free(dfa->visited);
    free(dfa);
}

static void grow_buckets(nc_rx_dfa *dfa) {
    size_t count = NC_MAX(dfa->bucket_count * 4, 16);
    state **buckets = (state **)nc_allocate(count, sizeof *buckets);
    for (size_t i = 0; i < dfa->bucket_count; i++) {
        for (state *s = dfa->buckets[i], *next; s; s = next) {
            next = s->chain;
            s->chain = buckets[s->hash & (count - 1)];
            buckets[s->hash & (count - 1)] = s;
        }
    }
    free((void *)dfa->buckets);
    dfa->buckets = buckets;
    dfa->bucket_count = count;
}

static state *add_state(nc_rx_dfa *dfa, const state *key) {
    size_t threads_size = key->thread_count * sizeof(uint32_t);
    state *s = nc_rx_take(&dfa->states, sizeof *s + dfa->column_count * sizeof *s->next + threads_size);
    *s = *key;
    for (size_t i = 0; i < dfa->column_count; i++) s->next[i] = STOP;
    nc_copy_bytes((char *)(s->next + dfa->column_count), (const char *)key->threads, threads_size);
    s->threads = (const uint32_t *)(s->next + dfa->column_count);
    s->is_dead = !s->thread_count && !s->is_seeding;
    s->is_idle = !s->thread_count && s->is_seeding && dfa->skip != SKIP_NOTHING &&
                 (dfa->skip != SKIP_TO_LINE || s->side > NC_RX_NEWLINE);
    state **bucket = &dfa->buckets[s->hash & (dfa->bucket_count - 1)];
    s->chain = *bucket;
    dfa->state_count++;
    return *bucket = s;
}

/* Returns the state of the threads in the scratch list. */
static state *intern(nc_rx_dfa *dfa, nc_rx_side side, bool has_matched, bool is_seeding) {
    uint32_t count = dfa->thread_count, hash = side * 4 + has_matched * 2 + is_seeding + 1;
    for (uint32_t i = 0; i < count; i++) hash = (hash * 0x9E3779B1 ^ hash >> 15) + dfa->threads[i];
    hash = hash * 0x9E3779B1 >> 8;
    if (dfa->state_count == dfa->bucket_count) grow_buckets(dfa);
    for (state *s = dfa->buckets[hash & (dfa->bucket_count - 1)]; s; s = s->chain)
        if (s->hash == hash && s->thread_count == count && s->side == side && s->has_matched == has_matched &&
            s->is_seeding == is_seeding && memcmp(s->threads, dfa->threads, count * sizeof(uint32_t)) == 0)
            return s;
    return add_state(dfa, &(state){NULL, dfa->threads, count, hash, side, has_matched, is_seeding});
}

static state *make_start(nc_rx_dfa *dfa, nc_rx_side side) {
    dfa->threads[0] = dfa->program.start;
    dfa->thread_count = dfa->is_anchored;
    return dfa->starts[side] = intern(dfa, side, false, !dfa->is_anchored);
}

static inline state *start_on(nc_rx_dfa *dfa, nc_rx_side side) {
    return dfa->starts[side] ? dfa->starts[side] : make_start(dfa, side);
}

static inline state *start_at(nc_rx_dfa *dfa, const char *text, const char *at) {
    if (at == text) return start_on(dfa, NC_RX_EDGE);
    return start_on(dfa, at[-1] & 0x80 ? nc_rx_side_before(dfa->tree, text, at) : dfa->sides[(int)at[-1]]);
}

/* Runs one thread until its branches each take the character or die. Returns whether one of them met a match. */
static bool advance_thread(nc_rx_dfa *dfa, uint32_t pc, nc_rx_side before, nc_rx_side after, uint32_t character) {
    bool has_matched = false;
    for (size_t depth = 0;;) {
        const nc_rx_instruction *instruction = &dfa->program.code.items[pc];
        nc_rx_op op = dfa->visited[pc] == dfa->stamp ? NC_OP_FAIL : instruction->op;
        dfa->visited[pc] = dfa->stamp;
        pc = instruction->next;
        if (op == NC_OP_SPLIT) {
            dfa->stack[depth++] = instruction->other;
            continue;
        }
        if (op == NC_OP_ASSERT) {
            if (nc_rx_holds(instruction->value, before, after)) continue;
        } else if (op == NC_OP_MATCH) {
            if (dfa->stops_at_first_match) return true;
            has_matched = true;
        } else if (op != NC_OP_FAIL && character != END_OF_TEXT && dfa->queued[pc] != dfa->stamp &&
                   nc_rx_accepts(instruction, character)) {
            dfa->queued[pc] = dfa->stamp;
            dfa->threads[dfa->thread_count++] = pc;
        }
        if (!depth) return has_matched;
        pc = dfa->stack[--depth];
    }
}

/* Order means nothing within a rank, so sorting lets equal states meet. */
static void end_rank(nc_rx_dfa *dfa, uint32_t first) {
    uint32_t *threads = dfa->threads, end = dfa->thread_count;
    if (end == first || dfa->stops_at_first_match) return;
    for (uint32_t i = first + 1; i < end && end - first <= LONGEST_SORTED_RANK; i++) {
        uint32_t thread = threads[i], at = i;
        for (; at > first && threads[at - 1] > thread; at--) threads[at] = threads[at - 1];
        threads[at] = thread;
    }
    threads[dfa->thread_count++] = RANK_END;
}

/* Fills the scratch list with the threads that survive the character. Returns whether a match ends before it. */
static bool advance_threads(nc_rx_dfa *dfa, const state *from, uint32_t character, nc_rx_side side) {
    if (!++dfa->stamp) memset(dfa->visited, 0, 2 * dfa->program.code.count * sizeof(uint32_t)), dfa->stamp = 1;
    dfa->thread_count = 0;
    bool has_matched = false;
    uint32_t rank = 0;
    for (uint32_t i = 0; i < from->thread_count + from->is_seeding; i++) {
        uint32_t pc = i < from->thread_count ? from->threads[i] : dfa->program.start;
        if (pc != RANK_END) {
            has_matched |= advance_thread(dfa, pc, from->side, side, character);
            if (has_matched && dfa->stops_at_first_match) break;
        } else {
            if (has_matched) break;
            end_rank(dfa, rank);
            rank = dfa->thread_count;
        }
    }
    end_rank(dfa, rank);
    return has_matched;
}

static wide_transition *wide_slot(nc_rx_dfa *dfa, const state *from, uint32_t character) {
    if (!dfa->wide) dfa->wide = nc_allocate(WIDE_CACHE_SIZE, sizeof *dfa->wide);
    return &dfa->wide[(from->hash + character) % WIDE_CACHE_SIZE];
}

/* Works out a transition and remembers it. It may forget every state but the one that it returns. */
static state *learn(nc_rx_dfa *dfa, state *from, uint32_t character) {
    nc_rx_side side = character == END_OF_TEXT ? NC_RX_EDGE : nc_rx_side_of(dfa->tree, character);
    bool has_matched = advance_threads(dfa, from, character, side), is_seeding = from->is_seeding && !has_matched;
    bool is_full = dfa->states.total > dfa->cache_limit;
    if (is_full) forget_states(dfa);
    state *to = intern(dfa, side, has_matched, is_seeding);
    if (is_full) return to;
    if (character >= 0x80 && character != END_OF_TEXT) {
        *wide_slot(dfa, from, character) = (wide_transition){from, character, to};
    } else {
        bool stops = to->is_dead || to->is_idle || to->has_matched != from->has_matched;
        from->next[character < 0x80 ? dfa->columns[character] : END_COLUMN] = (uintptr_t)to | stops;
    }
    return to;
}

static state *step_wide(nc_rx_dfa *dfa, state *from, uint32_t character) {
    if (!dfa->tells_wide_apart) character = character < NC_BAD_BYTE ? 0x80 : NC_BAD_BYTE + 0x80;
    const wide_transition *slot = wide_slot(dfa, from, character);
    return slot->from == from && slot->character == character ? slot->to : learn(dfa, from, character);
}

static inline state *step(nc_rx_dfa *dfa, state *from, uint32_t character) {
    if (character >= 0x80 && character != END_OF_TEXT) return step_wide(dfa, from, character);
    uintptr_t to = from->next[character < 0x80 ? dfa->columns[character] : END_COLUMN];
    return to == STOP ? learn(dfa, from, character) : (state *)(to & ~(uintptr_t)STOP);
}

/* The fast loop: follows plain transitions, and returns the first byte that has none. */
static inline const char *glide(const uint8_t *columns, state **current, const char *at, const char *end) {
    state *s = *current;
    uintptr_t to;
#define GLIDE(i)                                                                             \
    if ((to = s->next[columns[(unsigned char)at[i]]]) & STOP) return *current = s, at + (i); \
    s = (state *)to
    for (; end - at >= 4; at += 4) {
        GLIDE(0);
        GLIDE(1);
        GLIDE(2);
        GLIDE(3);
    }
    for (; at < end; at++) {
        GLIDE(0);
    }
#undef GLIDE
    *current = s;
    return at;
}

static inline const char *find_first_byte(const bool *first, const char *start, const char *end) {
    const unsigned char *at = (const unsigned char *)start, *stop = (const unsigned char *)end;
    while (stop - at >= 8 && !(first[at[0]] | first[at[1]] | first[at[2]] | first[at[3]] | first[at[4]] | first[at[5]] |
                               first[at[6]] | first[at[7]]))
        at += 8;
    while (at < stop && !first[*at]) at++;
    return at < stop ? (const char *)at : NULL;
}

/* Returns the next place where a match could begin, or NULL. If that is seldom far, it gives up skipping for good. */
static const char *skip(nc_rx_dfa *dfa, const char *at, const char *end) {
    const char *found = dfa->skip == SKIP_TO_LITERAL ? nc_rx_literal_find(dfa->literal, at, end)
                        : dfa->skip == SKIP_TO_LINE  ? nc_find_byte(at, end, dfa->tree->newline)
                                                     : find_first_byte(dfa->first, at, end);
    if (found && dfa->skip == SKIP_TO_LINE) return found + 1;
    dfa->skipped_bytes += (found ? found : end) - at;
    if (++dfa->skip_count < SKIP_SAMPLE) return found;
    if (dfa->skipped_bytes < SKIP_SAMPLE * LEAST_USEFUL_SKIP) dfa->skip = SKIP_NOTHING, forget_states(dfa);
    dfa->skip_count = dfa->skipped_bytes = 0;
    return found;
}

const char *nc_rx_dfa_find_end(nc_rx_dfa *dfa, nc_span text, const char *at, bool any_will_do) {
    const char *end = text.ptr + text.len, *found = NULL;
    state *s = start_at(dfa, text.ptr, at);
    for (;;) {
        if (s->is_idle) {
            if (!(at = skip(dfa, at, end))) return NULL;
            s = start_at(dfa, text.ptr, at);
        }
        const char *stop = glide(dfa->columns, &s, at, end);
        if (stop != at && s->has_matched) found = stop - 1;
        if (stop == end) return step(dfa, s, END_OF_TEXT)->has_matched ? end : found;
        uint32_t character;
        at = stop + nc_rx_decode(dfa->tree, &character, stop, end);
        s = step(dfa, s, character);
        if (s->has_matched) found = stop;
        if (s->is_dead || (found && any_will_do)) return found;
    }
}

const char *nc_rx_dfa_find_start(nc_rx_dfa *dfa, nc_span text, const char *from, const char *at) {
    const char *end = text.ptr + text.len, *found = NULL;
    state *s = start_on(dfa, at < end && !(*at & 0x80) ? dfa->sides[(int)*at] : nc_rx_side_after(dfa->tree, at, end));
    for (;;) {
        for (uintptr_t to; at > from && !((to = s->next[dfa->columns[(unsigned char)at[-1]]]) & STOP); at--)
            if ((s = (state *)to)->has_matched) found = at;
        uint32_t character = at > text.ptr ? (unsigned char)at[-1] : END_OF_TEXT;
        size_t len = at > text.ptr && character >= 0x80 ? nc_rx_decode_before(dfa->tree, &character, text.ptr, at) : 1;
        s = step(dfa, s, character);
        if (s->has_matched) found = at;
        if (s->is_dead || (size_t)(at - from) < len) return found;
        at -= len;
    }
}
