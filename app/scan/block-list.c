#include "scan/block-list.h"

#include "base/error.h"
#include "base/large-array.h"
#include "base/shared.h"

#include <glib/gi18n.h>

LsBlockList *ls_block_list_new(guint32 capacity)
{
    LsBlockList *list = g_atomic_rc_box_new0(LsBlockList);
    list->capacity = capacity;
    list->blocks = ls_large_array_new(capacity, sizeof *list->blocks);
    list->stacks = ls_large_array_new(capacity, sizeof *list->stacks);
    list->pools = g_array_new(FALSE, FALSE, sizeof(LsRange));
    return list;
}

static void clear_list(gpointer data)
{
    LsBlockList *list = data;
    g_free(list->blocks);
    g_free(list->stacks);
    g_free(list->spare);
    g_array_unref(list->pools);
}

LS_DEFINE_REF_AND_UNREF(const LsBlockList, ls_block_list, clear_list)

/* The last block overlaps the next. Either it is a pool's memory, or its end went back to the allocator
 * unseen. */
static void resolve_overlap(LsBlockList *list, const LsGraphBlock *next, guint64 end)
{
    guint32 last = list->n_blocks - 1;
    LsGraphBlock *before = &list->blocks[last];
    if (next->call == LS_CALL_POOL && before->call != LS_CALL_POOL) {
        g_array_append_vals(list->pools, &(LsRange){before->address, end}, 1);
        ls_amount_add(&list->in_pools, (LsAmount){before->size, 1});
        list->n_blocks--;
    } else {
        before->size = MIN(before->size, next->address - before->address);
    }
    if (list->spare)
        list->spare[last] = 0;
}

static inline void append(LsBlockList *list, LsGraphBlock block, LsStackId stack, guint32 spare, guint64 *end)
{
    if (G_UNLIKELY(block.address < *end))
        resolve_overlap(list, &block, *end);
    if (G_UNLIKELY(spare)) {
        if (!list->spare)
            list->spare = ls_large_array_new(list->capacity, sizeof *list->spare);
        list->spare[list->n_blocks] = spare;
    }
    list->stacks[list->n_blocks] = stack;
    list->blocks[list->n_blocks++] = block;
    *end = block.address + block.size + spare;
}

static guint64 end_of_last(const LsBlockList *list)
{
    return list->n_blocks ? list->regions[1].end - sizeof(guint64) : 0;
}

static void cover(LsBlockList *list, guint64 start, guint64 end)
{
    end += sizeof(guint64);
    LsRange *low = &list->regions[0], *high = &list->regions[1];
    if (!high->end) {
        high->start = start;
    } else if (start > high->end && (!low->end || start - high->end > high->start - low->end)) {
        *low = (LsRange){list->blocks[0].address, high->end};
        high->start = start;
    }
    high->end = end;
    ls_granules_add(list->granules, (LsRange){start, end});
}

void ls_block_list_add(LsBlockList *list, LsGraphBlock block, LsStackId stack, guint32 spare)
{
    guint64 end = end_of_last(list);
    append(list, block, stack, spare, &end);
    cover(list, block.address, end);
}

static inline LsGraphBlock describe(const LsBucket *bucket, guint64 address, const LsBlock *block)
{
    guint flags = (block->ignored ? LS_BLOCK_IGNORED : 0) | (block->orphaned ? LS_BLOCK_ORPHANED : 0) |
                  (block->birth == LS_BORN_BEFORE_FORK ? LS_BLOCK_INHERITED : 0) |
                  (bucket->traits & LS_BLOCK_TRAITS);
    return (LsGraphBlock){address, block->size, flags, bucket->call};
}

typedef struct {
    LsGraphBlock block;
    LsStackId stack;
    guint32 spare;
} Departed;

struct LsBlockListing {
    LsBlockList *list;
    const LsHeap *heap;
    GArray *departed;
};

static void list_neighbours(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    const LsBlockListing *listing = data;
    guint64 end = end_of_last(listing->list);
    gboolean has_added = FALSE;
    for (guint i = 0; i < count; i++) {
        const LsBucket *bucket = ls_heap_bucket(listing->heap, blocks[i].bucket);
        if (G_UNLIKELY(blocks[i].is_newer && listing->departed)) {
            blocks[i].is_newer = FALSE;
            continue;
        }
        append(listing->list, describe(bucket, addresses[i], &blocks[i]), bucket->stack, blocks[i].spare,
               &end);
        has_added = TRUE;
    }
    if (has_added)
        cover(listing->list, addresses[0], end);
}

LsBlockList *ls_block_list_from_heap(const LsHeap *heap, GError **error)
{
    if (!ls_check_can_take(heap->totals.live_blocks, 0, error))
        return NULL;
    LsBlockListing listing = {ls_block_list_new(heap->totals.live_blocks), heap};
    ls_heap_foreach(heap, list_neighbours, &listing);
    return listing.list;
}

LsBlockListing *ls_block_listing_begin(LsHeap *heap, GError **error)
{
    if (!ls_check_can_take(heap->totals.live_blocks, 0, error))
        return NULL;
    LsBlockListing listing = {ls_block_list_new(heap->totals.live_blocks), heap,
                              g_array_new(FALSE, FALSE, sizeof(Departed))};
    heap->unlisted = 0;
    heap->departed = g_array_new(FALSE, FALSE, sizeof(LsHeapChange));
    /* Whether a block is listed then depends on those inside it. */
    while (heap->has_pools && ls_block_listing_advance(&listing, heap))
        continue;
    return g_memdup2(&listing, sizeof listing);
}

gboolean ls_block_listing_advance(LsBlockListing *listing, LsHeap *heap)
{
    if (!heap->departed)
        return FALSE;
    for (guint i = 0; i < heap->departed->len; i++) {
        const LsHeapChange *change = &g_array_index(heap->departed, LsHeapChange, i);
        const LsBucket *bucket = ls_heap_bucket(heap, change->block.bucket);
        Departed departed = {describe(bucket, change->address, &change->block), bucket->stack,
                             change->block.spare};
        g_array_append_val(listing->departed, departed);
    }
    g_array_set_size(heap->departed, 0);
    heap->unlisted = ls_heap_foreach_from(heap, heap->unlisted, list_neighbours, listing);
    if (heap->unlisted == LS_NO_MORE_BLOCKS)
        g_clear_pointer(&heap->departed, g_array_unref);
    return heap->departed != NULL;
}

void ls_block_listing_populate(const LsBlockListing *listing)
{
    const LsBlockList *list = listing->list;
    ls_large_array_populate(list->blocks, list->capacity * sizeof *list->blocks);
    ls_large_array_populate(list->stacks, list->capacity * sizeof *list->stacks);
}

static int compare_departed(gconstpointer first, gconstpointer second)
{
    guint64 a = ((const Departed *)first)->block.address, b = ((const Departed *)second)->block.address;
    return (a > b) - (a < b);
}

/* Moves the listed blocks out of the way, and adds them again, with the departed ones in between. */
static void merge_departed(LsBlockList *list, GArray *departed)
{
    g_array_sort(departed, compare_departed);
    guint32 next = departed->len, end = next + list->n_blocks;
    memmove(list->blocks + next, list->blocks, list->n_blocks * sizeof *list->blocks);
    memmove(list->stacks + next, list->stacks, list->n_blocks * sizeof *list->stacks);
    g_autofree guint32 *spare = g_steal_pointer(&list->spare);
    list->n_blocks = 0;
    memset(list->regions, 0, sizeof list->regions);
    for (guint i = 0; i <= departed->len; i++) {
        const Departed *gone = i < departed->len ? &g_array_index(departed, Departed, i) : NULL;
        for (; next < end && (!gone || list->blocks[next].address < gone->block.address); next++)
            ls_block_list_add(list, list->blocks[next], list->stacks[next],
                              spare ? spare[next - departed->len] : 0);
        if (gone)
            ls_block_list_add(list, gone->block, gone->stack, gone->spare);
    }
}

LsBlockList *ls_block_listing_end(LsBlockListing *listing)
{
    LsBlockList *list = listing->list;
    if (listing->departed->len)
        merge_departed(list, listing->departed);
    g_array_unref(listing->departed);
    g_free(listing);
    return list;
}

guint32 ls_block_list_find_from(const LsBlockList *list, guint64 address)
{
    guint32 low = 0, high = list->n_blocks;
    while (low < high) {
        guint32 middle = low + (high - low) / 2;
        if (list->blocks[middle].address + ls_block_list_extent(list, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gboolean ls_check_can_take(guint64 blocks, guint64 pointers, GError **error)
{
    if (blocks < LS_NO_BLOCK && pointers < G_MAXUINT32)
        return TRUE;
    g_set_error_literal(
        error, LS_ERROR, LS_ERROR_FAILED,
        _("The heap has more than 2 billion blocks or 4 billion pointers, which is the most that a "
          "check can take. Run the program on a smaller input."));
    return FALSE;
}
