/* Turns the path to a node of the holder tree into a chain short enough to read. */
#pragma once

#include "graph/holder-tree.h"

/* Remembers the paths that it has walked, so that many chains through one long list cost no more than one.
 */
typedef struct LsChainMaker LsChainMaker;

LsChainMaker *ls_chain_maker_new(const LsHolderTree *tree);
void ls_chain_maker_free(LsChainMaker *maker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsChainMaker, ls_chain_maker_free)

/* If the node lies on a lost cycle, the chain is that cycle. With `by_stack`, it is enough that a block from
 * the same allocation stack does. */
LsChain ls_chain_maker_make(LsChainMaker *maker, guint32 node, gboolean by_stack);
