/* Builds pointer graphs by hand or at random. */
#pragma once

#include "graph/holders.h"

typedef struct MadeUpHeap MadeUpHeap;

MadeUpHeap *made_up_heap(void);

/* Returns its index. Addresses rise with the index. */
guint32 made_up_block(MadeUpHeap *heap, LsStackId stack, guint64 size);

/* `count` blocks, each pointing at the next, from the stacks `stack` up to `stack + period` in turn. Returns
 * the index of the first. */
guint32 made_up_list(MadeUpHeap *heap, guint32 count, LsStackId stack, guint period, guint64 size);

void made_up_pointer(MadeUpHeap *heap, guint32 from, LsEdge to);

/* made_up_root_name() gives such a root the one-letter `name`. */
void made_up_root(MadeUpHeap *heap, LsHolderKind kind, char name, LsEdge to);
char *made_up_root_name(const LsRoot *root, guint64 source, LsHolder *details, gpointer data);

/* Frees the heap. */
LsGraph *made_up_graph(MadeUpHeap *heap);

/* Up to 60 blocks from the stacks 2 to 9, with rings, interior pointers, flags and roots of every kind. */
LsGraph *made_up_random_graph(GRand *random);
