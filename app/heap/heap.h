/* The present state of one process's heap, into which its events are folded. Its memory follows live blocks
 * and distinct stacks, never run time. */
#pragma once

#include "base/range-map.h"
#include "heap/block-table.h"
#include "heap/stack-tree.h"
#include "heap/timeline.h"

/* What a bucket's innermost frame tells about its blocks. */
typedef enum {
    LS_TRAIT_RUNTIME = 1 << 0, /* the loader's or the allocator's own */
    LS_TRAIT_OFFSETS = 1 << 1, /* they refer to each other by distance, and not by pointer */
    LS_TRAIT_HEADERS = 1 << 2, /* private data of any length comes before what pointers name */
    LS_TRAIT_WRAPPER =
        1 << 3, /* of code, and never of a bucket: it passes on its caller's LS_TRAIT_HEADERS */
    LS_TRAIT_OWN_CODE = 1 << 4,    /* of any frame: it is not in one of the system's modules */
    LS_TRAIT_INTERPRETER = 1 << 5, /* of code: its callers do not count towards LS_TRAIT_OWN_CODE */
    LS_TRAIT_WALKED = 1 << 7,      /* they were not recorded, but found by a walk of the heap */
} LsBucketTraits;

/* From this size on, a block may have a mapping of its own, and pages that were never touched. */
enum { LS_LARGE_BLOCK = 128 * 1024 };

/* In place of a bucket, for a mapping. */
#define LS_ALLOCATORS_MAPPING G_MAXUINT32

/* In place of a time, for a block that is older than its process. */
#define LS_BORN_BEFORE_FORK (-1.0f)

/* A block has come or gone. */
typedef struct {
    guint64 address : 62;
    guint64 in_pool : 1;
    guint64 is_birth : 1;
    LsBlock block;
} LsHeapChange;

typedef struct {
    LsBlockTable *blocks;
    GHashTable *large_blocks; /* a set of addresses */
    GTree *pool_blocks;       /* address to LsBlock; these may lie inside other blocks */
    gboolean has_pools;
    LsRangeMap *mappings; /* the value is a position in `mapping_buckets` */

    GArray *journal; /* LsHeapChange: while it is set, each one is appended */

    /* While the blocks are listed in slices, as they were at one moment. */
    guint64 unlisted; /* the address from which on they are still to be listed, or LS_NO_MORE_BLOCKS */
    GArray *departed; /* LsHeapChange: those that went before the listing got to them */

    LsStackTree stacks;
    LsBucketTable buckets;
    LsBucketTable mapping_buckets;

    LsHeapTotals totals;
    LsAmount allocated[LS_N_SIZE_CLASSES];
    guint64 recent_peak; /* since whoever keeps the timeline last lowered it */
    guint32 peak_number; /* counts the times that the peak rose */
    float now;           /* seconds */
    gboolean paused;
} LsHeap;

LsHeap *ls_heap_new(void);
void ls_heap_free(LsHeap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsHeap, ls_heap_free)

static inline void ls_heap_swap(LsHeap *one, LsHeap *other)
{
    LsHeap contents = *one;
    *one = *other;
    *other = contents;
}

static inline LsBucket *ls_heap_bucket(const LsHeap *heap, guint32 bucket)
{
    return &g_array_index(heap->buckets.buckets, LsBucket, bucket);
}

static inline guint ls_size_class(guint64 size)
{
    return size ? 64 - __builtin_clzll(size) : 0;
}

/* `address` is one that the block table accepts, and `size` at most LS_LARGEST_BLOCK. */
void ls_heap_allocate(LsHeap *heap, guint64 address, guint64 size, guint32 bucket);

/* Returns FALSE if there is no such block. */
gboolean ls_heap_release(LsHeap *heap, guint64 address, gboolean is_temporary);

/* A resize takes the block out, as its address may be handed out again at once, and then either counts it as
 * freed or puts it back. */
gboolean ls_heap_take_out(LsHeap *heap, guint64 address, LsBlock *block);
void ls_heap_count_freed(LsHeap *heap, const LsBlock *block, gboolean is_temporary);
void ls_heap_put_back(LsHeap *heap, guint64 address, const LsBlock *block);

/* Adds a block as it is, with a bucket of this heap. */
void ls_heap_add(LsHeap *heap, guint64 address, const LsBlock *block, gboolean in_pool);

void ls_heap_allocate_in_pool(LsHeap *heap, guint64 address, guint64 size, guint32 bucket);
void ls_heap_release_in_pool(LsHeap *heap, guint64 address);

/* The block that starts there, a pool's before any other; or NULL. */
LsBlock *ls_heap_find(const LsHeap *heap, guint64 address);

/* Likewise, for any address inside it. */
LsBlock *ls_heap_find_covering(const LsHeap *heap, guint64 address);

void ls_heap_map(LsHeap *heap, guint64 start, guint64 end, guint32 mapping_bucket);
void ls_heap_unmap(LsHeap *heap, guint64 start, guint64 end);

void ls_heap_reset_counters(LsHeap *heap);

/* Every block, pools' too, in the order of their addresses; a pool's memory comes before its blocks. */
void ls_heap_foreach(const LsHeap *heap, LsVisitBlocks visit, gpointer data);

/* One slice of that, as for ls_block_table_foreach_from(). */
guint64 ls_heap_foreach_from(const LsHeap *heap, guint64 from, LsVisitBlocks visit, gpointer data);

/* Ends the timeline's present interval. The caller adds the resident parts. */
LsTimelinePoint ls_heap_take_point(LsHeap *heap);
