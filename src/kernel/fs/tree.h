/* A balanced tree (AVL), ordered by the bytes of its keys. Items embed a branch, so nothing here allocates. */
#ifndef NC_FS_TREE_H
#define NC_FS_TREE_H

#include "base/str.h"

typedef struct nc_branch {
    struct nc_branch *child[2];
    nacre_str key;
    int height;
} nc_branch;

nc_branch *nc_tree_find(nc_branch *root, nacre_str key);
/* Returns the first branch whose key is greater, or NULL. */
nc_branch *nc_tree_after(nc_branch *root, nacre_str key);
nc_branch *nc_tree_last(nc_branch *root);
/* The key must be new. */
void nc_tree_insert(nc_branch **root, nc_branch *branch);
void nc_tree_remove(nc_branch **root, nc_branch *branch);
/* For taking a whole tree apart in linear time. Returns NULL at the end; until then the tree is unbalanced. */
nc_branch *nc_tree_pop(nc_branch **root);

#endif
