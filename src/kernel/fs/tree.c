/* The recursion here is as deep as the tree, which is under 1.5 log n. */
#include "kernel/fs/tree.h"

static int height(const nc_branch *branch) { return branch ? branch->height : 0; }

/* Most keys differ within a few bytes, sooner than a call to memcmp() would return. */
static inline int compare(nacre_str a, nacre_str b) {
    size_t common = NC_MIN(a.len, b.len), quick = NC_MIN(common, 8);
    for (size_t i = 0; i < quick; i++)
        if (a.ptr[i] != b.ptr[i]) return (uint8_t)a.ptr[i] - (uint8_t)b.ptr[i];
    return quick < common ? nc_str_cmp(a, b) : (a.len > b.len) - (a.len < b.len);
}

static void measure(nc_branch *branch) {
    branch->height = 1 + NC_MAX(height(branch->child[0]), height(branch->child[1]));
}

static void lift(nc_branch **root, int side) {
    nc_branch *top = *root, *child = top->child[side];
    top->child[side] = child->child[!side];
    child->child[!side] = top;
    measure(top);
    measure(child);
    *root = child;
}

/* Looking at both children misses the cache, so callers stop at the first height that is as it was. */
static void balance(nc_branch **root) {
    nc_branch *top = *root;
    int side = height(top->child[1]) > height(top->child[0]);
    nc_branch *taller = top->child[side];
    if (!taller || taller->height - height(top->child[!side]) < 2) {
        measure(top);
        return;
    }
    if (taller->child[!side] && taller->child[!side]->height > height(taller->child[side]))
        lift(&top->child[side], !side);
    lift(root, side);
}

nc_branch *nc_tree_find(nc_branch *root, nacre_str key) {
    for (int order; root && (order = compare(key, root->key)) != 0;) root = root->child[order > 0];
    return root;
}

nc_branch *nc_tree_after(nc_branch *root, nacre_str key) {
    nc_branch *best = NULL;
    while (root) {
        bool is_after = compare(root->key, key) > 0;
        if (is_after) best = root;
        root = root->child[!is_after];
    }
    return best;
}

nc_branch *nc_tree_last(nc_branch *root) {
    while (root && root->child[1]) root = root->child[1];
    return root;
}

void nc_tree_insert(nc_branch **root, nc_branch *branch) {
    if (!*root) {
        *branch = (nc_branch){.key = branch->key, .height = 1};
        *root = branch;
        return;
    }
    nc_branch **side = &(*root)->child[compare(branch->key, (*root)->key) > 0];
    int before = height(*side);
    nc_tree_insert(side, branch);
    if (height(*side) != before) balance(root);
}

static nc_branch *take_first(nc_branch **root) {
    nc_branch *first = *root;
    if (!first->child[0]) {
        *root = first->child[1];
        return first;
    }
    first = take_first(&first->child[0]);
    balance(root);
    return first;
}

void nc_tree_remove(nc_branch **root, nc_branch *branch) {
    if (!*root) return;
    if (*root != branch) {
        nc_branch **side = &(*root)->child[compare(branch->key, (*root)->key) > 0];
        int before = height(*side);
        nc_tree_remove(side, branch);
        if (height(*side) == before) return;
    } else if (!branch->child[1]) {
        *root = branch->child[0];
        return;
    } else {
        nc_branch *next = take_first(&branch->child[1]);
        next->child[0] = branch->child[0];
        next->child[1] = branch->child[1];
        *root = next;
    }
    balance(root);
}

nc_branch *nc_tree_pop(nc_branch **root) {
    nc_branch *top = *root;
    if (!top) return NULL;
    for (nc_branch *left; (left = top->child[0]) != NULL; top = left) {
        top->child[0] = left->child[1];
        left->child[1] = top;
    }
    *root = top->child[1];
    return top;
}
