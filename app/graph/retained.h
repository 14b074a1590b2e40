/* Retained sizes: how much would be freed with each root, and with the blocks from each stack below it. */
#pragma once

#include "graph/holder-tree.h"

enum { LS_MAX_RETAINED_NODES = 4096, LS_MAX_RETAINED_DEPTH = 64 };

/* Appends LsRetained to the empty `retained`, largest first. Blocks below one from their own stack, as in a
 * list, are merged with that one. What is too small or too deep for a node of its own still counts in the
 * `retained` above it. Lost blocks are left out. */
void ls_find_retained(const LsHolderTree *tree, GArray *retained);
