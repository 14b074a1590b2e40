/* What the recorder has learned about a process, beyond its heap, that a look at its memory needs. */
#pragma once

#include "heap/heap.h"
#include "scan/hints.h"

typedef struct {
    int pid;
    gboolean forked;
    gboolean has_forked;
    LsLayout layout;
    LsHeap *heap;

    GHashTable
        *descriptors;    /* the set of all that threads have had; looks at the process drop the stale ones */
    GHashTable *nesting; /* the set of those whose thread has had a side stack inside its own */
    LsRangeMap *declared_roots; /* through leakscope.h */
    GArray *helper_ranges;      /* LsRange */
    LsRange counters;           /* of accesses; the helper's too, and mostly empty */
    guint64 held_bytes;         /* freed, but held back by the helper */
} LsTarget;

/* A copy of what a scan needs of it. */
LsHints *ls_target_make_hints(const LsTarget *target);
