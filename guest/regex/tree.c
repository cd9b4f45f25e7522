/* Building a pattern's tree. */
#include "regex/tree.h"

#include <stdlib.h>

enum { FIRST_BLOCK = 1024, LARGEST_BLOCK = 64 << 10, FEWEST_TO_SHARE = 8, DEEPEST_SHARING = 48 };

struct nc_rx_block {
    struct nc_rx_block *next;
};

void *nc_rx_take(nc_rx_pool *pool, size_t size) {
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    if (size > pool->room) {
        pool->room = NC_MAX(size, NC_MIN(pool->total + FIRST_BLOCK, LARGEST_BLOCK));
        struct nc_rx_block *block = nc_allocate(1, sizeof *block + pool->room);
        block->next = pool->blocks;
        pool->blocks = block;
        pool->next = (char *)(block + 1);
        pool->total += pool->room;
    }
    pool->room -= size;
    pool->next += size;
    return pool->next - size;
}

void nc_rx_pool_dispose(nc_rx_pool *pool) {
    for (struct nc_rx_block *block = pool->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *pool = (nc_rx_pool){0};
}

void nc_rx_tree_dispose(nc_rx_tree *tree) {
    nc_rx_pool_dispose(&tree->pool);
    free(tree->groups.items);
}

void nc_rx_note_literal(nc_rx_tree *tree, uint32_t character) {
    if (!(tree->flags & NC_REGEX_SMART_CASE)) return;
    tree->has_literal = true;
    tree->has_capital |= nc_rx_class_has(NC_RX_UPPER, character);
}

nc_rx_node *nc_rx_new(nc_rx_tree *tree, nc_rx_kind kind, uint32_t value, nc_rx_node *child) {
    nc_rx_node *node = nc_rx_take(&tree->pool, sizeof *node);
    node->kind = kind;
    node->value = value;
    node->child = child;
    return node;
}

nc_rx_node *nc_rx_new_char(nc_rx_tree *tree, uint32_t character, bool folds) {
    if (character == '\n' && tree->flags & NC_REGEX_LINES) return nc_rx_new(tree, NC_RX_CHOICE, 0, NULL);
    nc_rx_note_literal(tree, character);
    folds = folds && nc_rx_class_has(NC_RX_ALPHA, character);
    nc_rx_node *node = nc_rx_new(tree, NC_RX_CHAR, folds ? nc_rx_fold(character) : character, NULL);
    node->folds = folds;
    return node;
}

nc_rx_node *nc_rx_new_assertion(nc_rx_tree *tree, uint32_t assertion) {
    if (tree->flags & NC_REGEX_LINES && assertion == NC_RX_TEXT_START) assertion = NC_RX_LINE_START;
    if (tree->flags & NC_REGEX_LINES && assertion == NC_RX_TEXT_END) assertion = NC_RX_LINE_END;
    return nc_rx_new(tree, NC_RX_ASSERT, assertion, NULL);
}

nc_rx_node *nc_rx_new_repeat(nc_rx_tree *tree, nc_rx_node *child, unsigned least, unsigned most) {
    nc_rx_node *node = nc_rx_new(tree, NC_RX_REPEAT, 0, child);
    node->least = least;
    node->most = most;
    return node;
}

nc_rx_node *nc_rx_new_group(nc_rx_tree *tree, nc_span name) {
    nc_rx_node *node = nc_rx_new(tree, NC_RX_GROUP, tree->groups.count + 1, NULL);
    if (name.len) name.ptr = memcpy(nc_rx_take(&tree->pool, name.len), name.ptr, name.len);
    NC_APPEND(tree->groups, (nc_rx_group){node, name});
    return node;
}

nc_rx_node *nc_rx_new_text(nc_rx_tree *tree, nc_span text, bool folds) {
    nc_rx_node *sequence = nc_rx_new(tree, NC_RX_SEQUENCE, 0, NULL), **link = &sequence->child;
    for (const char *at = text.ptr, *end = at + text.len; at < end; link = &(*link)->next) {
        uint32_t character;
        at += nc_rx_decode(tree, &character, at, end);
        *link = nc_rx_new_char(tree, character, folds);
    }
    return sequence;
}

/* Branches with different keys cannot both match at one place, so their order does not matter. */
static uint32_t branch_key(const nc_rx_node *branch) { return nc_rx_fold(branch->child->value); }

static bool begins_with_char(const nc_rx_node *branch) {
    return branch && branch->kind == NC_RX_SEQUENCE && branch->child && branch->child->kind == NC_RX_CHAR;
}

static bool begin_alike(const nc_rx_node *a, const nc_rx_node *b) {
    return begins_with_char(a) && begins_with_char(b) && a->child->value == b->child->value &&
           a->child->folds == b->child->folds;
}

/* Takes `count` branches from `*rest`, and returns them in a stable order of their keys. */
static nc_rx_node *sort_branches(nc_rx_node **rest, size_t count) {
    nc_rx_node *sorted = *rest, **link = &sorted;
    if (count == 1) {
        *rest = sorted->next;
        sorted->next = NULL;
        return sorted;
    }
    nc_rx_node *left = sort_branches(rest, count / 2), *right = sort_branches(rest, count - count / 2);
    for (; left && right; link = &(*link)->next) {
        nc_rx_node **least = branch_key(right) < branch_key(left) ? &right : &left;
        *link = *least;
        *least = (*least)->next;
    }
    *link = left ? left : right;
    return sorted;
}

static void sort_runs(nc_rx_node **link) {
    while (*link) {
        size_t count = 0;
        for (const nc_rx_node *branch = *link; begins_with_char(branch); branch = branch->next) count++;
        nc_rx_node *rest = *link;
        if (count) *link = sort_branches(&rest, count);
        for (size_t i = 0; i < NC_MAX(count, 1); i++) link = &(*link)->next;
        if (count) *link = rest;
    }
}

/* Turns ab|ac|d into a(b|c)|d, so that a list of words costs what a trie would. */
static nc_rx_node *share_beginnings(nc_rx_tree *tree, nc_rx_node *first, int depth) {
    sort_runs(&first);
    for (nc_rx_node **link = &first; *link && depth < DEEPEST_SHARING; link = &(*link)->next) {
        nc_rx_node *tails = *link, *last = tails, *head = tails->child;
        while (begin_alike(last, last->next)) last = last->next;
        if (last == tails) continue;
        *link = nc_rx_new(tree, NC_RX_SEQUENCE, 0, head);
        (*link)->next = last->next;
        last->next = NULL;
        for (nc_rx_node *tail = tails; tail; tail = tail->next) tail->child = tail->child->next;
        head->next = share_beginnings(tree, tails, depth + 1);
    }
    return !first || first->next ? nc_rx_new(tree, NC_RX_CHOICE, 0, first) : first;
}

nc_rx_node *nc_rx_new_choice(nc_rx_tree *tree, nc_rx_node *first) {
    size_t count = 0;
    for (const nc_rx_node *branch = first; branch; branch = branch->next) count++;
    if (count >= FEWEST_TO_SHARE) return share_beginnings(tree, first, 0);
    return count == 1 ? first : nc_rx_new(tree, NC_RX_CHOICE, 0, first);
}
