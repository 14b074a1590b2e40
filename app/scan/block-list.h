/* The live blocks at one moment, by address. Once it is filled, a list never changes, and threads share it.
 */
#pragma once

#include "heap/heap.h"
#include "preload/protocol.h"
#include "process/heap-walk.h"

#define LS_NO_BLOCK 0x7fffffffu

typedef enum {
    /* The program asked not to hear of it: suppressed with all that it holds, unless reachable. */
    LS_BLOCK_IGNORED = 1 << 3,
    /* The C library's own: always counted as reachable, but holds others only if a root does reach it. */
    LS_BLOCK_RUNTIME = LS_TRAIT_RUNTIME,
    /* It is held past a header of unknown length, as a GObject is. */
    LS_BLOCK_HAS_HEADER = LS_TRAIT_HEADERS,
    /* It refers to other such blocks by their distance from its start. */
    LS_BLOCK_HAS_OFFSETS = LS_TRAIT_OFFSETS,
    /* A module's data pointed to it when the module was unloaded. */
    LS_BLOCK_ORPHANED = 1 << 6,
    /* It is older than the fork that made the process. */
    LS_BLOCK_INHERITED = 1 << 5,
    /* Its stack has a frame that is not the system's. */
    LS_BLOCK_FROM_OWN_CODE = LS_TRAIT_OWN_CODE,
    /* A walk of the heap found it. It was never cleared, and its size is rounded up. */
    LS_BLOCK_WALKED = LS_TRAIT_WALKED,
    LS_BLOCK_TRAITS = LS_BLOCK_RUNTIME | LS_BLOCK_HAS_HEADER | LS_BLOCK_HAS_OFFSETS | LS_BLOCK_FROM_OWN_CODE |
                      LS_BLOCK_WALKED,
} LsBlockFlags;

G_STATIC_ASSERT(!(LS_BLOCK_TRAITS & (LS_BLOCK_IGNORED | LS_BLOCK_ORPHANED | LS_BLOCK_INHERITED)));

typedef struct {
    guint64 address;
    guint64 size : 48;
    guint64 flags : 8; /* LsBlockFlags */
    guint64 call : 8;  /* LsCall */
} LsGraphBlock;

/* Whether the program may have asked for that size. */
static inline gboolean ls_block_may_have_size(const LsGraphBlock *block, guint64 size)
{
    if (!(block->flags & LS_BLOCK_WALKED))
        return block->size == size;
    return block->size - size <= LS_WALK_SLACK + (block->size >= LS_LARGE_BLOCK ? LS_PAGE_SIZE : 0);
}

enum { LS_GRANULE_BITS = 20, LS_N_GRANULES = 1 << 16 };

/* A table of granules has a byte for each megabyte of address space. Distant megabytes share one. */
static inline guint ls_granule_of(guint64 address)
{
    return (address >> LS_GRANULE_BITS) % LS_N_GRANULES;
}

static inline void ls_granules_add(guint8 *granules, LsRange range)
{
    guint64 first = range.start >> LS_GRANULE_BITS,
            last = MIN(range.end >> LS_GRANULE_BITS, first + LS_N_GRANULES);
    for (guint64 granule = first; granule <= last; granule++)
        granules[granule % LS_N_GRANULES] = TRUE;
}

typedef struct {
    guint32 n_blocks, capacity;
    LsGraphBlock *blocks;
    LsStackId *stacks; /* of each block */
    guint32
        *spare; /* of each block: the bytes past its size that the program may use. NULL if none has any. */
    GArray *pools; /* LsRange, by address: blocks that hold a custom pool's blocks, and are not listed */
    LsAmount in_pools;

    LsRange regions[2];             /* cover all blocks and a word past each, and leave out the widest gap */
    guint8 granules[LS_N_GRANULES]; /* those that blocks touch */
} LsBlockList;

/* Fails if there are more blocks than a check can take. */
LsBlockList *ls_block_list_from_heap(const LsHeap *heap, GError **error);

/* The same list, made in slices, between which the heap may change. A heap has one listing at a time, which
 * is advanced until that returns FALSE. Ending it no longer needs the heap. */
typedef struct LsBlockListing LsBlockListing;
LsBlockListing *ls_block_listing_begin(LsHeap *heap, GError **error);
gboolean ls_block_listing_advance(LsBlockListing *listing, LsHeap *heap);
LsBlockList *ls_block_listing_end(LsBlockListing *listing);

/* Most of a listing's time goes into fresh pages, which another thread may fetch with this meanwhile. */
void ls_block_listing_populate(const LsBlockListing *listing);

/* For other sources of blocks. They are added in the order of their addresses, up to `capacity`. */
LsBlockList *ls_block_list_new(guint32 capacity);
void ls_block_list_add(LsBlockList *list, LsGraphBlock block, LsStackId stack, guint32 spare);

const LsBlockList *ls_block_list_ref(const LsBlockList *list);
void ls_block_list_unref(const LsBlockList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsBlockList, ls_block_list_unref)

/* The bytes of a block that the program may use. */
static inline guint64 ls_block_list_extent(const LsBlockList *list, guint32 block)
{
    return list->blocks[block].size + (list->spare ? list->spare[block] : 0);
}

/* Rules out most words that do not point into a block. A loop keeps it in registers. */
typedef struct {
    LsRange low, high;
    const guint8 *granules;
} LsSieve;

static inline LsSieve ls_block_list_sieve(const LsBlockList *list)
{
    return (LsSieve){list->regions[0], list->regions[1], list->granules};
}

/* The table comes last, as random data would miss the cache. */
static inline gboolean ls_sieve_passes(LsSieve sieve, guint64 word)
{
    return (ls_range_contains(sieve.low, word) || ls_range_contains(sieve.high, word)) &&
           sieve.granules[ls_granule_of(word)];
}

static inline gboolean ls_block_list_may_cover(const LsBlockList *list, guint64 word)
{
    return ls_sieve_passes(ls_block_list_sieve(list), word);
}

/* The first block that ends after `address`, or `n_blocks`. */
guint32 ls_block_list_find_from(const LsBlockList *list, guint64 address);

static inline gboolean ls_block_list_overlaps(const LsBlockList *list, LsRange range)
{
    guint32 block = ls_block_list_find_from(list, range.start);
    return block < list->n_blocks && list->blocks[block].address < range.end;
}

/* Sets `error` unless a check can take that many. */
gboolean ls_check_can_take(guint64 blocks, guint64 pointers, GError **error);
