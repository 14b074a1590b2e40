/* What a process's events have told of its memory. */
#pragma once

#include "heap/heap.h"
#include "record/linked/linked-allocator.h"
#include "scan/hints.h"
#include "snapshot/snapshot.h"

typedef struct {
    int pid;
    gboolean forked;            /* or attached to, and its older blocks are unknown */
    LsOlderBlocks older_blocks; /* LS_OLDER_NONE unless it was attached to */
    LsLayout layout;
    const LsLinkedAllocator *linked; /* or NULL; it never changes */
    LsHeap *heap;

    GHashTable
        *thread_pointers; /* a set of every thread pointer seen; measuring removes those that are gone */
    LsRangeMap *declared_roots; /* through leakscope.h */
} LsTarget;
