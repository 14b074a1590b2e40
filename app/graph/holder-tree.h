/* The shortest paths to all blocks, as a tree that is numbered breadth first, so that whatever works on it
 * reads memory in order. Node 0 is above everything; then come the named roots, and then the blocks.
 *
 * Holders are ranked: global and thread-local variables, the program's mappings, stacks, registers,
 * interior pointers, and lost blocks. A pointer to what an earlier rank holds is left out. It is usually a
 * cursor or a stale copy, and would hide the owner. */
#pragma once

#include "graph/dominators.h"
#include "graph/holders.h"

typedef struct {
    const LsGraph *graph;
    LsNameRootFunc name_root;
    gpointer name_data;
    GArray *roots; /* LsHolder, of node 1 and on */
    guint32 first_block;
    guint32 first_unheld; /* from here on no root holds them, and a group's head has the parent 0 */
    guint32 n_nodes;

    /* By node. Only `parents` means anything before `first_block`. */
    guint32 *parents;
    guint32 *blocks;
    LsStackId *stacks;
    guint64 *sizes;
    guint16 *types; /* numbers in the graph's table, if it has one */

    guint32 *root_edges; /* of a node whose parent is a root: the number of its edge + 1, or 0 */

    GArray *links;      /* LsLink: the other pointers between nodes before `first_unheld` */
    GHashTable *cycles; /* a lost head's node -> the deepest node that points back at it */
} LsHolderTree;

LsHolderTree *ls_holder_tree_new(const LsGraph *graph, const guint8 *verdicts, LsNameRootFunc name_root,
                                 gpointer data);
void ls_holder_tree_free(LsHolderTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsHolderTree, ls_holder_tree_free)

/* A copy of the root at `node`, whose name the caller frees. */
LsHolder ls_holder_tree_copy_root(const LsHolderTree *tree, guint32 node);

/* Likewise, with the member by which it holds the node `held`. */
LsHolder ls_holder_tree_describe_root(const LsHolderTree *tree, guint32 node, guint32 held);
