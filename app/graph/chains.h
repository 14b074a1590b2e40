/* Turns the way to a node of the holder tree into a chain short enough to read. */
#pragma once

#include "graph/holder-tree.h"

/* Remembers the ways that it has been over, so that many chains through one long list cost no more than one.
 */
typedef struct LsChainMaker LsChainMaker;

LsChainMaker *ls_chain_maker_new(const LsHolderTree *tree);
void ls_chain_maker_free(LsChainMaker *maker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsChainMaker, ls_chain_maker_free)

/* If the node's lost group is headed by a ring that it lies on, the chain is that ring. With `or_its_like`,
 * it is enough that a block from the same stack does. */
LsChain ls_chain_maker_make(LsChainMaker *maker, guint32 node, gboolean or_its_like);
