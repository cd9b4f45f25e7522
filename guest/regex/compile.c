/* From a tree to a program. Each part is emitted after what follows it, so nothing but a loop needs patching. */
#include <stdlib.h>

#include "regex/program.h"

typedef struct {
    nc_rx_program *program;
    nc_rx_tree *tree;
    nc_rx_purpose purpose;
    bool backtracks;
    NC_LIST(const nc_rx_node *) pending;
    nc_rx_set *anything;
} compiler;

static uint32_t emit(compiler *c, const nc_rx_node *node, uint32_t next);

static uint32_t add(compiler *c, nc_rx_instruction instruction) {
    NC_APPEND(c->program->code, instruction);
    return c->program->code.count - 1;
}

static uint32_t add_op(compiler *c, nc_rx_op op, uint32_t value, uint32_t next) {
    return add(c, (nc_rx_instruction){op, next, .value = value});
}

static uint32_t add_split(compiler *c, uint32_t first, uint32_t second) {
    return add(c, (nc_rx_instruction){NC_OP_SPLIT, first, .value = c->program->split_count++, .other = second});
}

static void aim_split(compiler *c, uint32_t split, uint32_t body, uint32_t next, bool is_lazy) {
    c->program->code.items[split].next = is_lazy ? next : body;
    c->program->code.items[split].other = is_lazy ? body : next;
}

static uint32_t emit_children(compiler *c, const nc_rx_node *node, uint32_t next) {
    size_t base = c->pending.count;
    for (const nc_rx_node *child = node->child; child; child = child->next) {
        if (node->kind == NC_RX_SEQUENCE && c->purpose == NC_RX_BACKWARD) {
            next = emit(c, child, next);
        } else {
            NC_APPEND(c->pending, child);
        }
    }
    uint32_t entry = next;
    for (bool is_last = true; c->pending.count > base; is_last = false) {
        uint32_t child = emit(c, c->pending.items[--c->pending.count], node->kind == NC_RX_CHOICE ? next : entry);
        entry = node->kind == NC_RX_CHOICE && !is_last ? add_split(c, child, entry) : child;
    }
    return entry;
}

/* A body that can be empty gets two registers: where this round began, and where the first one did. */
static uint32_t emit_loop(compiler *c, const nc_rx_node *node, uint32_t next) {
    uint32_t split = add_split(c, 0, 0);
    if (!c->backtracks || !nc_rx_can_be_empty(node->child)) {
        uint32_t body = emit(c, node->child, split);
        aim_split(c, split, body, next, node->is_lazy);
        return node->least ? body : split;
    }
    uint32_t round = (c->program->register_count += 2) - 2;
    uint32_t check = add(c, (nc_rx_instruction){NC_OP_PROGRESS, split, .value = round, .other = next});
    uint32_t body = add_op(c, NC_OP_SAVE, round, emit(c, node->child, check));
    aim_split(c, split, body, next, node->is_lazy);
    return add_op(c, NC_OP_SAVE, round + 1, node->least ? body : split);
}

static uint32_t emit_repeat(compiler *c, const nc_rx_node *node, uint32_t next) {
    if (c->purpose == NC_RX_HASTY && node->child->kind == NC_RX_SET && !node->is_lazy)
        return add(
            c, (nc_rx_instruction){NC_OP_RUN, next, .set = node->child->set, .least = node->least, .most = node->most});
    uint32_t entry = next;
    int copies = node->least;
    if (node->most == NC_RX_UNBOUNDED) {
        entry = emit_loop(c, node, next);
        copies--;
    } else {
        for (int i = node->least; i < node->most; i++) {
            uint32_t body = emit(c, node->child, entry);
            entry = node->is_lazy ? add_split(c, next, body) : add_split(c, body, next);
        }
    }
    while (copies-- > 0) entry = emit(c, node->child, entry);
    return entry;
}

/* Stands in for what a DFA cannot follow. */
static uint32_t emit_anything(compiler *c, uint32_t next) {
    if (!c->anything) {
        nc_rx_set_finish(c->tree, c->anything = nc_rx_set_new(c->tree), false, true);
        c->anything->takes_bad_bytes = true;
    }
    uint32_t split = add_split(c, 0, 0);
    aim_split(c, split, add(c, (nc_rx_instruction){NC_OP_SET, split, .set = c->anything}), next, false);
    return split;
}

static uint32_t mirror(uint32_t assertion) {
    uint32_t mirrored = 0;
    for (int before = 0; before < NC_RX_SIDES; before++)
        for (int after = 0; after < NC_RX_SIDES; after++)
            mirrored |= (uint32_t)nc_rx_holds(assertion, before, after) << (after * NC_RX_SIDES + before);
    return mirrored;
}

static uint32_t emit_for_automaton(compiler *c, const nc_rx_node *node, uint32_t next) {
    if (node->kind == NC_RX_GROUP || node->kind == NC_RX_ATOMIC) return emit(c, node->child, next);
    return node->kind == NC_RX_BACKREF || node->kind == NC_RX_CALL ? emit_anything(c, next) : next;
}

static uint32_t emit_for_backtracking(compiler *c, const nc_rx_node *node, uint32_t next) {
    switch (node->kind) {
    case NC_RX_GROUP:
        next = emit(c, node->child, add_op(c, NC_OP_SAVE, 2 * node->value + 1, next));
        return add_op(c, NC_OP_SAVE, 2 * node->value, next);
    case NC_RX_KEEP: return add_op(c, NC_OP_SAVE, 0, next);
    case NC_RX_BACKREF:
        return add(c, (nc_rx_instruction){NC_OP_BACKREF, next, .value = node->value, .other = node->folds});
    case NC_RX_CALL: return add_op(c, NC_OP_CALL, node->value, next);
    case NC_RX_IS_SET: return add_op(c, NC_OP_IS_SET, node->value, next);
    case NC_RX_ORIGIN: return add_op(c, NC_OP_ORIGIN, 0, next);
    case NC_RX_SKIP: return add_op(c, NC_OP_SKIP, 0, next);
    case NC_RX_BACK: return add_op(c, NC_OP_BACK, node->value, next);
    default: {
        nc_rx_op op = node->kind == NC_RX_ATOMIC ? NC_OP_ATOMIC : node->kind == NC_RX_LOOK ? NC_OP_LOOK : NC_OP_NOT;
        return add(c, (nc_rx_instruction){op, next, .other = emit(c, node->child, 0)});
    }
    }
}

static uint32_t emit(compiler *c, const nc_rx_node *node, uint32_t next) {
    switch (node->kind) {
    case NC_RX_CHAR: return add_op(c, node->folds ? NC_OP_FOLDED : NC_OP_CHAR, node->value, next);
    case NC_RX_SET: return add(c, (nc_rx_instruction){NC_OP_SET, next, .set = node->set});
    case NC_RX_ASSERT:
        return add_op(c, NC_OP_ASSERT, c->purpose == NC_RX_BACKWARD ? mirror(node->value) : node->value, next);
    case NC_RX_SEQUENCE: return emit_children(c, node, next);
    case NC_RX_CHOICE: return node->child ? emit_children(c, node, next) : add_op(c, NC_OP_FAIL, 0, 0);
    case NC_RX_REPEAT: return emit_repeat(c, node, next);
    default: return c->backtracks ? emit_for_backtracking(c, node, next) : emit_for_automaton(c, node, next);
    }
}

/* Each group that is called gets one more copy, which ends in a match. Copies may hold calls of their own. */
static void link_calls(compiler *c) {
    uint32_t *entries = nc_allocate(c->tree->groups.count + 1, sizeof *entries);
    entries[0] = c->program->start;
    for (size_t i = 0; i < c->program->code.count; i++) {
        if (c->program->code.items[i].op != NC_OP_CALL) continue;
        uint32_t group = c->program->code.items[i].value;
        if (group && !entries[group]) entries[group] = emit(c, c->tree->groups.items[group - 1].node, 0);
        c->program->code.items[i].other = entries[group];
    }
    free(entries);
}

void nc_rx_compile(nc_rx_program *program, nc_rx_tree *tree, nc_rx_purpose purpose) {
    *program = (nc_rx_program){.register_count = 2 * (tree->groups.count + 1)};
    compiler c = {program, tree, purpose, .backtracks = purpose >= NC_RX_HASTY};
    program->start = emit(&c, tree->root, add_op(&c, NC_OP_MATCH, 0, 0));
    if (c.backtracks && tree->is_irregular) link_calls(&c);
    free((void *)c.pending.items);
}
