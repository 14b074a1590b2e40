/* What the helper knows about its process, and an image does not show. Hints make a scan sharper: with none,
 * more memory counts as a root. */
#pragma once

#include "base/range-map.h"
#include "preload/protocol.h"

/* In place of a location, for a mapping. */
#define LS_MAPPED_BY_ALLOCATOR G_MAXUINT64
#define LS_MAPPED_BY_UNKNOWN (G_MAXUINT64 - 1)

/* The thread that asked for the check, and its state as the program left it. */
typedef struct {
    guint64 thread_pointer; /* 0 if no thread asked */
    LsRequestEvent state;
    gboolean exits;
} LsAsker;

typedef struct {
    LsLayout layout;
    gboolean forked; /* and the blocks that it inherited are not listed */
    gboolean has_forked, has_discarded_pages;
    LsAsker asker;
    GArray *walked_heaps; /* LsRange, or NULL: from a walk, whose blocks the list has. No other heap is
                             malloc's. */

    GArray *thread_pointers; /* guint64: of live and ended threads. Some may be stale. */
    GHashTable *nesting;     /* a set of thread pointers: a side stack has lain inside the thread's own */
    LsRangeMap *mappers;     /* the mappings that the helper saw made, each with the location of the call */
    LsRangeMap *declared_roots; /* through leakscope.h */

    /* An allocator that is linked into the program. */
    gboolean has_linked_allocator, has_home_made_allocator; /* whose blocks are listed */
    GArray *allocator_data;                                 /* LsRange: its variables */
    const char *blind_spot;                                 /* why its blocks are not listed; interned */

    GArray *helper_ranges; /* LsRange: the helper's own memory */
    LsRange counters;      /* of accesses; the helper's too, and mostly empty */
    guint64 held_bytes;    /* freed, but held back by the helper */
} LsHints;

/* Empty ones, to be filled in before they are shared. */
LsHints *ls_hints_new(void);
const LsHints *ls_hints_ref(const LsHints *hints);
void ls_hints_unref(const LsHints *hints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsHints, ls_hints_unref)
