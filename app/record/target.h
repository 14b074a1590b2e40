/* What a process's events have told of its memory. */
#pragma once

#include "heap/heap.h"
#include "scan/hints.h"

typedef struct {
    int pid;
    gboolean forked; /* and its inherited blocks are unknown */
    LsLayout layout;
    LsHeap *heap;

    GHashTable
        *thread_pointers; /* a set of every thread pointer seen; measuring removes those that are gone */
    LsRangeMap *declared_roots; /* through leakscope.h */
} LsTarget;
