/* What a forked child inherits. */
#pragma once

#include "heap/heap.h"
#include "preload/protocol.h"

/* In a map of roots, the value of a block that came or went during the fork. The child may or may not have
 * it. */
enum { LS_UNSURE_BLOCK = 1 };

typedef struct {
    LsForkEvent event;
    float time;            /* by the parent heap's clock; younger blocks have a later one */
    gboolean had_threads;  /* besides the one that forked */
    gboolean lacks_blocks; /* the parent is a child that does not know its own inheritance */
    LsRangeMap *roots;     /* those that the program has declared, and the unsure blocks */
    LsRangeMap *mappings;  /* as in the parent's heap */
    GArray *helper_ranges; /* LsRange: the memory of the ancestors' helpers */

    guint start, end; /* the changes in the parent's journal that came during the fork */
    LsHeap *heap;     /* NULL until it has been copied */
} LsFork;

/* Sets the fork's heap, by way of the parent's journal. */
void ls_fork_copy_heap(LsFork *fork, const LsHeap *parent);
