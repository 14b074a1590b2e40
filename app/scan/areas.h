/* Says what each address of a process is used for. The kernel merges neighbouring mappings whatever their
 * use, so address ranges are classified one after another, and a later, more certain kind replaces an earlier
 * one. */
#pragma once

#include "process/mapped-modules.h"
#include "scan/hints.h"

typedef enum {
    LS_AREA_MAPPING, /* anonymous, and nobody else's as far as we know */
    LS_AREA_FILE,
    LS_AREA_MODULE,
    LS_AREA_HEAP, /* the allocator's, blocks and all */
    LS_AREA_LARGE_BLOCK,
    LS_AREA_STACK,
    LS_AREA_DEAD_STACK,
    LS_AREA_THREAD_LOCAL,
    LS_AREA_HELPER,
} LsAreaKind;

typedef struct {
    GArray *mappings; /* LsMapping */
    GArray *modules;  /* LsMappedModule */
    LsRangeMap *kinds;
    GArray *stale_threads; /* guint64: the hints' thread pointers whose memory is unmapped or reused */

    guint64 last_remainder; /* see ls_glibc_find_last_remainder() */
    gboolean knows_chunks;  /* the blocks have the headers that glibc-heap.h expects */
    /* Some of malloc's free memory, or of the dead stacks, was not recognised, and so counts as a root. */
    gboolean doubts_heap, doubts_threads;
} LsAreas;

/* Whether any known block lies in the range. */
typedef gboolean (*LsHasBlocksFunc)(LsRange range, gconstpointer data);

/* The stacks of ended threads are marked dead; those of live ones are not yet split. NULL if the image has
 * no list of mappings. */
LsAreas *ls_areas_survey(const LsImage *image, const LsHints *hints, LsHasBlocksFunc has_blocks,
                         gconstpointer data);
void ls_areas_free(LsAreas *areas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsAreas, ls_areas_free)

static inline void ls_areas_set(LsAreas *areas, LsRange range, LsAreaKind kind, int tid)
{
    ls_range_map_set(areas->kinds, range.start, range.end, (guint64)tid << 8 | kind);
}

static inline LsAreaKind ls_area_kind(const LsValuedRange *area)
{
    return area->value & 0xff;
}

/* The thread that it belongs to, or 0. */
static inline int ls_area_tid(const LsValuedRange *area)
{
    return (int)(area->value >> 8);
}
