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

typedef struct {
    LsBlockList *list;
    const LsHeap *heap;
} Listing;

static void list_neighbours(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    const Listing *listing = data;
    guint64 end = end_of_last(listing->list);
    for (guint i = 0; i < count; i++) {
        const LsBucket *bucket = ls_heap_bucket(listing->heap, blocks[i].bucket);
        guint flags = (blocks[i].ignored ? LS_BLOCK_IGNORED : 0) |
                      (blocks[i].orphaned ? LS_BLOCK_ORPHANED : 0) |
                      (blocks[i].birth == LS_BORN_BEFORE_FORK ? LS_BLOCK_INHERITED : 0) |
                      (bucket->traits & LS_BLOCK_TRAITS);
        append(listing->list, (LsGraphBlock){addresses[i], blocks[i].size, flags, bucket->call},
               bucket->stack, blocks[i].spare, &end);
    }
    cover(listing->list, addresses[0], end);
}

LsBlockList *ls_block_list_from_heap(const LsHeap *heap, GError **error)
{
    if (!ls_check_can_take(heap->totals.live_blocks, 0, error))
        return NULL;
    Listing listing = {ls_block_list_new(heap->totals.live_blocks), heap};
    ls_heap_foreach(heap, list_neighbours, &listing);
    return listing.list;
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
