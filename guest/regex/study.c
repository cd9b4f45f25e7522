/* Questions about a pattern's tree. nc_rx_study() bounds its depth, and so all the recursion that comes later. */
#include "regex/tree.h"

enum { MAX_DEPTH = 3 * NC_RX_MAX_NESTING, MAX_SIZE = 1 << 22 };

static void note_assertion(nc_rx_tree *tree, uint32_t assertion) {
    for (int side = 0; side < NC_RX_SIDES; side++) {
        bool after_other = nc_rx_holds(assertion, NC_RX_OTHER, side);
        bool before_other = nc_rx_holds(assertion, side, NC_RX_OTHER);
        tree->sees_lines |= nc_rx_holds(assertion, NC_RX_NEWLINE, side) != after_other ||
                            nc_rx_holds(assertion, side, NC_RX_NEWLINE) != before_other;
        tree->sees_words |= nc_rx_holds(assertion, NC_RX_LETTER, side) != after_other ||
                            nc_rx_holds(assertion, side, NC_RX_LETTER) != before_other;
    }
}

/* Returns about the number of instructions that it will take, or more than MAX_SIZE. */
static uint64_t study(nc_rx_tree *tree, const nc_rx_node *node, int depth) {
    if (depth > MAX_DEPTH) return MAX_SIZE + 1;
    if (node->kind == NC_RX_ASSERT) note_assertion(tree, node->value);
    tree->is_irregular |= node->kind >= NC_RX_BACKREF;
    tree->has_memory |= node->kind == NC_RX_BACKREF || node->kind == NC_RX_IS_SET || node->kind == NC_RX_SKIP;
    tree->has_keep |= node->kind == NC_RX_KEEP;
    uint64_t size = 1;
    if (!nc_rx_has_children(node)) return size;
    for (const nc_rx_node *child = node->child; child && size <= MAX_SIZE; child = child->next)
        size += study(tree, child, depth + 1);
    if (node->kind == NC_RX_REPEAT) size *= NC_MAX(node->most == NC_RX_UNBOUNDED ? node->least : node->most, 1);
    return NC_MIN(size, MAX_SIZE + 1);
}

bool nc_rx_study(nc_rx_tree *tree) { return study(tree, tree->root, 0) <= MAX_SIZE; }

bool nc_rx_can_be_empty(const nc_rx_node *node) {
    switch (node->kind) {
    case NC_RX_CHAR:
    case NC_RX_SET: return false;
    case NC_RX_REPEAT: return !node->least || nc_rx_can_be_empty(node->child);
    case NC_RX_GROUP:
    case NC_RX_ATOMIC: return nc_rx_can_be_empty(node->child);
    case NC_RX_SEQUENCE:
    case NC_RX_CHOICE: {
        bool decisive = node->kind == NC_RX_CHOICE;
        for (const nc_rx_node *child = node->child; child; child = child->next)
            if (nc_rx_can_be_empty(child) == decisive) return decisive;
        return !decisive;
    }
    default: return true;
    }
}

static int32_t fixed_length_of_children(const nc_rx_node *node) {
    int64_t total = 0;
    for (const nc_rx_node *child = node->child; child; child = child->next) {
        int32_t length = nc_rx_fixed_length(child);
        if (length < 0 || (node->kind == NC_RX_CHOICE && child != node->child && length != total)) return -1;
        total = node->kind == NC_RX_CHOICE ? length : total + length;
    }
    if (node->kind == NC_RX_REPEAT) total *= node->least;
    return total > MAX_SIZE ? -1 : (int32_t)total;
}

int32_t nc_rx_fixed_length(const nc_rx_node *node) {
    switch (node->kind) {
    case NC_RX_CHAR:
    case NC_RX_SET: return 1;
    case NC_RX_REPEAT: return node->least == node->most ? fixed_length_of_children(node) : -1;
    case NC_RX_SEQUENCE:
    case NC_RX_CHOICE:
    case NC_RX_GROUP:
    case NC_RX_ATOMIC: return fixed_length_of_children(node);
    case NC_RX_BACKREF:
    case NC_RX_CALL: return -1;
    default: return 0;
    }
}

bool nc_rx_is_anchored(const nc_rx_node *node, uint32_t assertion) {
    switch (node->kind) {
    case NC_RX_ASSERT: return !(node->value & ~assertion);
    case NC_RX_REPEAT: return node->least && nc_rx_is_anchored(node->child, assertion);
    case NC_RX_SEQUENCE:
    case NC_RX_GROUP:
    case NC_RX_ATOMIC: return node->child && nc_rx_is_anchored(node->child, assertion);
    case NC_RX_CHOICE:
        for (const nc_rx_node *child = node->child; child; child = child->next)
            if (!nc_rx_is_anchored(child, assertion)) return false;
        return true;
    default: return false;
    }
}

static void mark_first_of_char(bool first[256], const nc_rx_node *node) {
    if (node->value >= 0x80) {
        memset(first + 0x80, true, 0x80);
        return;
    }
    first[node->value] = true;
    if (node->folds) first[node->value ^ 0x20] = true;
}

/* Bytes beyond ASCII are marked all or none, so that a scan for them stops only between characters. */
bool nc_rx_first_bytes(bool first[256], const nc_rx_node *node) {
    bool is_needed = node->kind == NC_RX_CHOICE;
    switch (node->kind) {
    case NC_RX_CHAR: mark_first_of_char(first, node); return true;
    case NC_RX_SET:
        for (int c = 0; c < 0x80; c++) first[c] |= node->set->has[c];
        if (node->set->is_negated || nc_rx_set_is_wide(node->set)) memset(first + 0x80, true, 0x80);
        return true;
    case NC_RX_REPEAT: return nc_rx_first_bytes(first, node->child) && node->least;
    case NC_RX_GROUP:
    case NC_RX_ATOMIC: return nc_rx_first_bytes(first, node->child);
    case NC_RX_SEQUENCE:
        for (const nc_rx_node *child = node->child; child && !is_needed; child = child->next)
            is_needed = nc_rx_first_bytes(first, child);
        return is_needed;
    case NC_RX_CHOICE:
        for (const nc_rx_node *child = node->child; child; child = child->next)
            is_needed &= nc_rx_first_bytes(first, child);
        return is_needed;
    case NC_RX_BACKREF:
    case NC_RX_CALL: memset(first, true, 256); return false;
    default: return false;
    }
}
