/* The live blocks at one moment, by address. Once it is filled, a list never changes, and threads share it.
 */
#pragma once

#include "heap/heap.h"
#include "preload/protocol.h"

#define LS_NO_BLOCK 0x7fffffffu

typedef enum {
    /* The program asked not to hear of it: suppressed with all that it holds, unless reachable. */
    LS_BLOCK_IGNORED = 1 << 0,
    /* The C library's own: always counted as reachable, but holds others only if a root does reach it. */
    LS_BLOCK_RUNTIME = 1 << 1,
    /* It is held past a header of unknown length, as a GObject is. */
    LS_BLOCK_HAS_HEADER = 1 << 2,
    /* It refers to other such blocks by their distance from its start. */
    LS_BLOCK_HAS_OFFSETS = 1 << 3,
    /* A module's data pointed to it when the module was unloaded. */
    LS_BLOCK_ORPHANED = 1 << 4,
    /* It is older than the fork that made the process. */
    LS_BLOCK_INHERITED = 1 << 5,
    /* Its stack has a frame that is not the system's. */
    LS_BLOCK_FROM_OWN_CODE = 1 << 6,
} LsBlockFlags;

typedef struct {
    guint64 address;
    guint64 size : 48;
    guint64 flags : 8; /* LsBlockFlags */
    guint64 call : 8;  /* LsCall */
} LsGraphBlock;

enum { LS_GRANULE_BITS = 20, LS_N_GRANULES = 1 << 16 };

typedef struct {
    guint32 n_blocks, capacity;
    LsGraphBlock *blocks;
    LsStackId *stacks; /* of each block */
    guint32
        *spare; /* of each block: the bytes past its size that the program may use. NULL if none has any. */
    GArray *pools; /* LsRange, by address: blocks that hold a custom pool's blocks, and are not listed */
    LsAmount in_pools;

    LsRange regions[2];             /* cover all blocks and a word past each, and leave out the widest gap */
    guint8 granules[LS_N_GRANULES]; /* whether a block touches that megabyte, or one that shares its entry */
} LsBlockList;

/* Fails if there are more blocks than a check can take. */
LsBlockList *ls_block_list_from_heap(const LsHeap *heap, GError **error);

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

/* Two quick tests that rule out most words that do not point into a block. The first ignores the high bits.
 */
static inline gboolean ls_block_list_has_granule(const LsBlockList *list, guint64 word)
{
    return list->granules[(word >> LS_GRANULE_BITS) % LS_N_GRANULES];
}

static inline gboolean ls_block_list_may_cover(const LsBlockList *list, guint64 word)
{
    return ls_block_list_has_granule(list, word) &&
           (ls_range_contains(list->regions[0], word) | ls_range_contains(list->regions[1], word));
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
