/* Who holds a block: the shortest chain of pointers to it from a root. */
#pragma once

#include "scan/graph.h"

enum {
    LS_MAX_CHAINS = 10000, /* the stacks with the most live bytes get one */
    LS_MAX_CHAIN_STEPS = 32,
};

/* What to call the pointer at `source` in `root`, to be freed with g_free(); never NULL. Pointers that get
 * the same name, such as the words of one global, count as one root. Unless `details` is NULL, it
 * also sets their `type` and `field`, where it knows them. */
typedef char *(*LsNameRootFunc)(const LsRoot *root, guint64 source, LsHolder *details, gpointer data);

/* Fills the check's `chains`, largest stack first, and its `retained`. `verdicts` is from
 * ls_mark_and_sweep(). A stack's chain is the one that most of its bytes are held by. A chain to a lost block
 * has no root: it starts at the head of the block's group. */
void ls_find_holders(const LsGraph *graph, const guint8 *verdicts, LsNameRootFunc name_root, gpointer data,
                     LsCheck *check);

/* The chain to one block. The caller frees `chain->steps`. */
void ls_find_block_holders(const LsGraph *graph, guint32 block, LsNameRootFunc name_root, gpointer data,
                           LsChain *chain);
