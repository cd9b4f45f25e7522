#include "regex/backtrack.h"

#include <stdlib.h>

#include "common/message.h"
#include "regex/program.h"

enum { PATIENCE = 256, PATIENCE_PER_BYTE = 16, MAX_MEMO_BYTES = 64 << 20 };

/* What to do on failure: resume at `pc`, or give a register its old value and fail further. */
typedef struct {
    enum { RESUME, SHORTEN, RESTORE } kind;
    uint32_t index; /* the pc or the register */
    const char *at;
    const char *least; /* SHORTEN resumes at each character from before `at` back to this */
} choice;

struct nc_rx_matcher {
    nc_rx_tree *tree;
    nc_rx_program hasty, careful;
    const char **registers, **best;
    NC_LIST(choice) choices;
    bool first[256], needs_first, is_anchored;

    /* The search in progress. */
    const nc_rx_program *program;
    const char *start, *origin, *end;
    const char *skip_to;
    const char *goal; /* where the match must end, or NULL */
    bool wants_longest;
    int64_t patience;
    uint8_t *memo; /* a bit for each split at each position from `memo_start` to `limit` */
    const char *memo_start, *limit;
};

nc_rx_matcher *nc_rx_matcher_new(nc_rx_tree *tree) {
    nc_rx_matcher *m = nc_allocate(1, sizeof *m);
    m->tree = tree;
    nc_rx_compile(&m->hasty, tree, NC_RX_HASTY);
    m->registers = (const char **)nc_allocate(2 * (uint64_t)m->hasty.register_count, sizeof *m->registers);
    m->best = m->registers + m->hasty.register_count;
    m->needs_first = tree->is_irregular && nc_rx_first_bytes(m->first, tree->root);
    m->is_anchored = nc_rx_is_anchored(tree->root, NC_RX_TEXT_START);
    return m;
}

void nc_rx_matcher_free(nc_rx_matcher *matcher) {
    if (!matcher) return;
    free(matcher->hasty.code.items);
    free(matcher->careful.code.items);
    free((void *)matcher->registers);
    free(matcher->choices.items);
    free(matcher);
}

static const char *run(nc_rx_matcher *m, uint32_t pc, const char *at, bool is_outermost);

static inline void save(nc_rx_matcher *m, uint32_t index, const char *at) {
    if (m->choices.count) NC_APPEND(m->choices, (choice){RESTORE, index, m->registers[index]});
    m->registers[index] = at;
}

/* The functions named take_* return the position after what they took, or NULL. */
static inline const char *take_char(nc_rx_matcher *m, const nc_rx_instruction *op, const char *at, const char *end) {
    if (at == end) return NULL;
    uint32_t character;
    at += nc_rx_decode(m->tree, &character, at, end);
    return nc_rx_accepts(op, character) ? at : NULL;
}

static inline const char *take_member(nc_rx_matcher *m, const nc_rx_set *set, const char *at, const char *end) {
    if (at == end) return NULL;
    uint32_t character;
    at += nc_rx_decode(m->tree, &character, at, end);
    return nc_rx_set_has(set, character) ? at : NULL;
}

static inline const char *take_members(nc_rx_matcher *m, const nc_rx_set *set, const char *at, const char *end) {
    for (const char *next;; at = next) {
        const unsigned char *byte = (const unsigned char *)at, *stop = (const unsigned char *)end;
        while (stop - byte >= 4 && set->has[byte[0]] & set->has[byte[1]] & set->has[byte[2]] & set->has[byte[3]])
            byte += 4;
        while (byte < stop && set->has[*byte]) byte++;
        at = (const char *)byte;
        if (at == end || *byte < 0x80 || !(next = take_member(m, set, at, end))) return at;
    }
}

static inline const char *take_run(nc_rx_matcher *m, const nc_rx_instruction *op, const char *at, const char *end) {
    for (int i = 0; i < op->least; i++)
        if (!(at = take_member(m, op->set, at, end))) return NULL;
    const char *least = at, *next;
    if (op->most == NC_RX_UNBOUNDED) {
        at = take_members(m, op->set, at, end);
    } else {
        for (int i = op->least; i < op->most && (next = take_member(m, op->set, at, end)); i++) at = next;
    }
    m->patience -= (at - least) / 4;
    if (at > least) NC_APPEND(m->choices, (choice){SHORTEN, op->next, at, least});
    return at;
}

static const char *take_backref(nc_rx_matcher *m, const nc_rx_instruction *op, const char *at) {
    const char *from = m->registers[2 * op->value], *to = m->registers[2 * op->value + 1];
    if (!from || !to || from > to) return NULL;
    while (from < to) {
        if (at == m->end) return NULL;
        uint32_t wanted, found;
        from += nc_rx_decode(m->tree, &wanted, from, to);
        at += nc_rx_decode(m->tree, &found, at, m->end);
        if (wanted != found && !(op->other && nc_rx_fold(wanted) == nc_rx_fold(found))) return NULL;
    }
    return at;
}

static const char *go_back(nc_rx_matcher *m, uint32_t count, const char *at) {
    for (uint32_t character; count--; at -= nc_rx_decode_before(m->tree, &character, m->start, at))
        if (at == m->start) return NULL;
    return at;
}

/* Runs an inner program to its first match, and leaves no way back into it. */
static const char *take_inner(nc_rx_matcher *m, const nc_rx_instruction *op, const char *at) {
    if (nc_stack_is_low((uintptr_t)__builtin_frame_address(0))) nc_die("the regular expression recurses too deeply");
    NC_APPEND(m->choices, (choice){RESTORE, 1, m->registers[1]}); /* so that save() logs from here on */
    size_t base = m->choices.count;
    const char *end = run(m, op->other, at, false);
    if (op->op == NC_OP_CALL || op->op == NC_OP_NOT) {
        for (; m->choices.count > base; m->choices.count--) {
            const choice *last = &m->choices.items[m->choices.count - 1];
            if (last->kind == RESTORE) m->registers[last->index] = last->at;
        }
    }
    size_t kept = base - 1;
    for (size_t i = base; i < m->choices.count; i++)
        if (m->choices.items[i].kind == RESTORE) m->choices.items[kept++] = m->choices.items[i];
    m->choices.count = kept;
    if (op->op == NC_OP_NOT) return end ? NULL : at;
    return end && op->op == NC_OP_LOOK ? at : end;
}

static inline bool was_tried(nc_rx_matcher *m, uint32_t split, const char *at) {
    size_t bit = (size_t)(at - m->memo_start) * m->program->split_count + split;
    bool is_set = m->memo[bit / 8] >> bit % 8 & 1;
    m->memo[bit / 8] |= 1 << bit % 8;
    return is_set;
}

/* Returns whether the search is over. */
static inline bool accept(nc_rx_matcher *m, const char *at) {
    if (m->goal && at != m->goal) return false;
    if (!m->best[1] || at > m->best[1]) {
        m->registers[1] = at;
        nc_copy_bytes((char *)m->best, (const char *)m->registers, 2 * (m->tree->groups.count + 1) * sizeof *m->best);
    }
    return !m->wants_longest || at == m->end;
}

/* Gives back one character of a run, or as many as it takes for the next instruction to have a chance. */
static inline const char *shorten(nc_rx_matcher *m, choice *last) {
    const nc_rx_instruction *next = &m->program->code.items[last->index];
    while (next->op == NC_OP_SAVE) next = &m->program->code.items[next->next];
    const char *at = last->at - 1;
    uint32_t character;
    if (next->op == NC_OP_CHAR && next->value < 0x80) {
        while (at > last->least && *at != (char)next->value) at--;
    } else if (*at & 0x80) {
        at = last->at - nc_rx_decode_before(m->tree, &character, last->least, last->at);
    }
    if ((last->at = at) > last->least) m->choices.count++;
    return at;
}

/* Takes the latest choice above `base`, and returns its position, or NULL. */
static inline const char *resume(nc_rx_matcher *m, size_t base, uint32_t *pc) {
    if (--m->patience < 0) return NULL;
    while (m->choices.count > base) {
        choice *last = &m->choices.items[--m->choices.count];
        *pc = last->index;
        if (last->kind != RESTORE) return last->kind == RESUME ? last->at : shorten(m, last);
        m->registers[last->index] = last->at;
    }
    return NULL;
}

static const char *run(nc_rx_matcher *m, uint32_t pc, const char *at, bool is_outermost) {
    const nc_rx_instruction *code = m->program->code.items;
    const char *end = is_outermost ? m->limit : m->end;
    size_t base = m->choices.count;
    do {
        const nc_rx_instruction *op = &code[pc];
        pc = op->next;
        switch (op->op) {
        case NC_OP_MATCH:
            if (!is_outermost || accept(m, at)) return at;
            at = NULL;
            break;
        case NC_OP_FAIL: at = NULL; break;
        case NC_OP_CHAR:
        case NC_OP_FOLDED:
        case NC_OP_SET: at = take_char(m, op, at, end); break;
        case NC_OP_RUN: at = take_run(m, op, at, end); break;
        case NC_OP_SAVE: save(m, op->value, at); break;
        case NC_OP_SPLIT:
            if (m->memo && is_outermost && was_tried(m, op->value, at)) at = NULL;
            if (at) NC_APPEND(m->choices, (choice){RESUME, op->other, at});
            break;
        case NC_OP_ASSERT:
            if (!nc_rx_holds(op->value, nc_rx_side_before(m->tree, m->start, at),
                             nc_rx_side_after(m->tree, at, m->end)))
                at = NULL;
            break;
        case NC_OP_PROGRESS:
            if (at != m->registers[op->value]) break;
            pc = op->other;
            /* POSIX lets a round be empty only if it is the first, or if a back-reference might need it. */
            if (!m->tree->is_perl && !m->tree->has_memory && at != m->registers[op->value + 1]) at = NULL;
            break;
        case NC_OP_BACKREF: at = take_backref(m, op, at); break;
        case NC_OP_IS_SET: at = m->registers[2 * op->value + 1] ? at : NULL; break;
        case NC_OP_BACK: at = go_back(m, op->value, at); break;
        case NC_OP_ORIGIN: at = at == m->origin ? at : NULL; break;
        case NC_OP_SKIP: return m->skip_to = at, NULL;
        default: at = take_inner(m, op, at);
        }
    } while (at || (at = resume(m, base, &pc)));
    return NULL;
}

/* Tries each start from `at` to `last`. */
static bool try_starts(nc_rx_matcher *m, const char *at, const char *last) {
    for (;;) {
        while (m->needs_first && at < last && !m->first[(unsigned char)*at]) at++;
        for (size_t i = 1; i < 2 * (m->tree->groups.count + 1); i++) m->registers[i] = NULL;
        m->registers[0] = m->skip_to = at;
        m->best[1] = NULL;
        m->choices.count = 0;
        run(m, m->program->start, at, true);
        if (m->patience < 0) return false;
        if (m->best[1] || at >= last) return m->best[1];
        m->patience += PATIENCE_PER_BYTE;
        uint32_t character;
        at = m->skip_to > at ? m->skip_to : at + nc_rx_decode(m->tree, &character, at, m->end);
    }
}

static const char *const *search(nc_rx_matcher *m, nc_span text, const char *from, const char *last) {
    m->start = text.ptr;
    m->origin = from;
    m->end = text.ptr + text.len;
    m->limit = m->goal ? m->goal : m->end;
    m->program = &m->hasty;
    m->patience = m->tree->has_memory ? INT64_MAX / 2 : PATIENCE + PATIENCE_PER_BYTE * (int64_t)(m->limit - from);
    if (try_starts(m, from, last)) return m->best;
    if (m->patience >= 0) return NULL;

    if (!m->careful.code.count) nc_rx_compile(&m->careful, m->tree, NC_RX_CAREFUL);
    uint64_t memo_size = (uint64_t)m->careful.split_count * (m->limit - from + 1) / 8 + 1;
    if (memo_size <= MAX_MEMO_BYTES) m->memo = nc_allocate(memo_size, 1), m->program = &m->careful;
    m->memo_start = from;
    m->patience = INT64_MAX / 2;
    bool is_found = try_starts(m, from, last);
    free(m->memo);
    m->memo = NULL;
    return is_found ? m->best : NULL;
}

const char *const *nc_rx_find_groups(nc_rx_matcher *matcher, nc_span text, const char *start, const char *end) {
    matcher->goal = end;
    matcher->wants_longest = false;
    return search(matcher, text, start, start);
}

const char *const *nc_rx_find_match(nc_rx_matcher *matcher, nc_span text, const char *from, bool any_will_do) {
    matcher->goal = NULL;
    matcher->wants_longest = !any_will_do && !matcher->tree->is_perl;
    return search(matcher, text, from, matcher->is_anchored ? from : text.ptr + text.len);
}
