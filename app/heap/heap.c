#include "heap/heap.h"

#include <string.h>

LsHeap *ls_heap_new(void)
{
    LsHeap *heap = g_new0(LsHeap, 1);
    heap->blocks = ls_block_table_new();
    heap->unlisted = LS_NO_MORE_BLOCKS;
    heap->large_blocks = g_hash_table_new(NULL, NULL);
    heap->pool_blocks = ls_address_tree_new();
    heap->mappings = ls_range_map_new();
    ls_stack_tree_init(&heap->stacks);
    ls_bucket_table_init(&heap->buckets);
    ls_bucket_table_init(&heap->mapping_buckets);
    return heap;
}

void ls_heap_free(LsHeap *heap)
{
    ls_block_table_free(heap->blocks);
    g_hash_table_unref(heap->large_blocks);
    g_tree_unref(heap->pool_blocks);
    ls_range_map_free(heap->mappings);
    ls_stack_tree_clear(&heap->stacks);
    ls_bucket_table_clear(&heap->buckets);
    ls_bucket_table_clear(&heap->mapping_buckets);
    g_clear_pointer(&heap->journal, g_array_unref);
    g_free(heap);
}

/* A bucket that has not changed since the heap's last peak still holds what it held then, so its share of the
 * peak need only be noted just before it changes. */
static inline LsBucket *bucket_to_change(LsHeap *heap, guint32 position)
{
    LsBucket *bucket = ls_heap_bucket(heap, position);
    if (bucket->peak_number != heap->peak_number) {
        bucket->peak_number = heap->peak_number;
        bucket->peak_bytes = bucket->live_bytes;
    }
    return bucket;
}

static inline void count_allocated(LsHeap *heap, guint64 size, guint32 position)
{
    LsBucket *bucket = bucket_to_change(heap, position);
    LsHeapTotals *totals = &heap->totals;
    bucket->live_bytes += size;
    bucket->live_blocks++;
    totals->live_bytes += size;
    totals->live_blocks++;
    if (G_LIKELY(!heap->paused)) {
        bucket->allocations++;
        bucket->bytes += size;
        totals->allocations++;
        totals->bytes += size;
        ls_amount_add(&heap->allocated[ls_size_class(size)], (LsAmount){size, 1});
    }
    if (totals->live_bytes > heap->recent_peak) {
        heap->recent_peak = totals->live_bytes;
        if (totals->live_bytes > totals->peak_bytes) {
            totals->peak_bytes = totals->live_bytes;
            totals->peak_time = heap->now;
            heap->peak_number++;
        }
    }
}

void ls_heap_count_freed(LsHeap *heap, const LsBlock *block, gboolean is_temporary)
{
    LsBucket *bucket = bucket_to_change(heap, block->bucket);
    bucket->live_bytes -= block->size;
    bucket->live_blocks--;
    heap->totals.live_bytes -= block->size;
    heap->totals.live_blocks--;
    if (G_LIKELY(!heap->paused)) {
        bucket->temporaries += is_temporary && bucket->temporaries < bucket->allocations;
        heap->totals.frees++;
    }
}

/* Whether anything must hear of a change at that address. */
static inline gboolean is_watched(const LsHeap *heap, guint64 address)
{
    return heap->journal || address >= heap->unlisted;
}

G_GNUC_NO_INLINE static void log_birth(const LsHeap *heap, guint64 address, gboolean in_pool, LsBlock *block)
{
    block->is_newer = address >= heap->unlisted;
    if (heap->journal)
        g_array_append_vals(heap->journal, &(LsHeapChange){address, in_pool, TRUE, *block}, 1);
}

G_GNUC_NO_INLINE static void log_death(const LsHeap *heap, guint64 address, gboolean in_pool,
                                       const LsBlock *block)
{
    LsHeapChange change = {address, in_pool, FALSE, *block};
    if (heap->journal)
        g_array_append_val(heap->journal, change);
    if (address >= heap->unlisted && !block->is_newer)
        g_array_append_val(heap->departed, change);
}

/* The block that was here went back to the allocator by a way that no hook sees. */
G_GNUC_NO_INLINE static void forget_replaced(LsHeap *heap, guint64 address, const LsBlock *block)
{
    log_death(heap, address, FALSE, block);
    ls_heap_count_freed(heap, block, FALSE);
    g_hash_table_remove(heap->large_blocks, GSIZE_TO_POINTER(address));
}

/* Returns the entry for the caller to fill. */
static inline LsBlock *make_entry(LsHeap *heap, guint64 address, guint64 size)
{
    gboolean existed;
    LsBlock *entry = ls_block_table_insert(heap->blocks, address, size, &existed);
    if (G_UNLIKELY(existed))
        forget_replaced(heap, address, entry);
    if (G_UNLIKELY(size >= LS_LARGE_BLOCK))
        g_hash_table_add(heap->large_blocks, GSIZE_TO_POINTER(address));
    return entry;
}

void ls_heap_put_back(LsHeap *heap, guint64 address, const LsBlock *block)
{
    LsBlock *entry = make_entry(heap, address, block->size);
    *entry = *block;
    log_birth(heap, address, FALSE, entry);
}

void ls_heap_allocate(LsHeap *heap, guint64 address, guint64 size, guint32 bucket)
{
    LsBlock *entry = make_entry(heap, address, size);
    /* In one store: the processor stalls on a load that follows the stores of single bit fields. */
    entry->size_and_flags = size;
    entry->bucket = bucket;
    entry->birth = heap->now;
    if (G_UNLIKELY(is_watched(heap, address)))
        log_birth(heap, address, FALSE, entry);
    count_allocated(heap, size, bucket);
}

static void release_pool_blocks_in(LsHeap *heap, guint64 start, guint64 size)
{
    GTreeNode *node;
    while ((node = g_tree_lower_bound(heap->pool_blocks, GSIZE_TO_POINTER(start))) &&
           GPOINTER_TO_SIZE(g_tree_node_key(node)) - start < size)
        ls_heap_release_in_pool(heap, GPOINTER_TO_SIZE(g_tree_node_key(node)));
}

gboolean ls_heap_take_out(LsHeap *heap, guint64 address, LsBlock *block)
{
    if (G_UNLIKELY(!ls_block_table_remove(heap->blocks, address, block)))
        return FALSE;
    if (G_UNLIKELY(is_watched(heap, address)))
        log_death(heap, address, FALSE, block);
    if (G_UNLIKELY(block->size >= LS_LARGE_BLOCK))
        g_hash_table_remove(heap->large_blocks, GSIZE_TO_POINTER(address));
    /* A pool that gives up its memory gives up the blocks in it. */
    if (G_UNLIKELY(heap->has_pools))
        release_pool_blocks_in(heap, address, block->size);
    return TRUE;
}

__attribute__((flatten)) gboolean ls_heap_release(LsHeap *heap, guint64 address, gboolean is_temporary)
{
    LsBlock block;
    if (G_UNLIKELY(!ls_heap_take_out(heap, address, &block)))
        return FALSE;
    ls_heap_count_freed(heap, &block, is_temporary);
    return TRUE;
}

void ls_heap_add(LsHeap *heap, guint64 address, const LsBlock *block, gboolean in_pool)
{
    if (in_pool) {
        release_pool_blocks_in(heap, address, MAX(block->size, 1));
        LsBlock *entry = g_memdup2(block, sizeof *block);
        g_tree_insert(heap->pool_blocks, GSIZE_TO_POINTER(address), entry);
        heap->has_pools = TRUE;
        log_birth(heap, address, TRUE, entry);
    } else {
        ls_heap_put_back(heap, address, block);
    }
    count_allocated(heap, block->size, block->bucket);
}

void ls_heap_allocate_in_pool(LsHeap *heap, guint64 address, guint64 size, guint32 bucket)
{
    ls_heap_add(heap, address, &(LsBlock){.size = size, .bucket = bucket, .birth = heap->now}, TRUE);
}

void ls_heap_release_in_pool(LsHeap *heap, guint64 address)
{
    const LsBlock *block = g_tree_lookup(heap->pool_blocks, GSIZE_TO_POINTER(address));
    if (block) {
        log_death(heap, address, TRUE, block);
        ls_heap_count_freed(heap, block, FALSE);
        g_tree_remove(heap->pool_blocks, GSIZE_TO_POINTER(address));
    }
}

LsBlock *ls_heap_find(const LsHeap *heap, guint64 address)
{
    LsBlock *block = heap->has_pools ? g_tree_lookup(heap->pool_blocks, GSIZE_TO_POINTER(address)) : NULL;
    return block ? block : ls_block_table_find(heap->blocks, address);
}

static gboolean covers(const LsBlock *block, guint64 start, guint64 address)
{
    return block && (address == start || address - start < block->size);
}

static GTreeNode *last_pooled_up_to(const LsHeap *heap, guint64 address)
{
    GTreeNode *after = g_tree_upper_bound(heap->pool_blocks, GSIZE_TO_POINTER(address));
    return after ? g_tree_node_previous(after) : g_tree_node_last(heap->pool_blocks);
}

LsBlock *ls_heap_find_covering(const LsHeap *heap, guint64 address)
{
    GTreeNode *pooled = last_pooled_up_to(heap, address);
    if (pooled && covers(g_tree_node_value(pooled), GPOINTER_TO_SIZE(g_tree_node_key(pooled)), address))
        return g_tree_node_value(pooled);

    guint64 start = address;
    LsBlock *block = ls_block_table_find_below(heap->blocks, &start, LS_LARGE_BLOCK);
    if (block)
        return covers(block, start, address) ? block : NULL;

    GHashTableIter large;
    gpointer key;
    g_hash_table_iter_init(&large, heap->large_blocks);
    while (g_hash_table_iter_next(&large, &key, NULL)) {
        block = ls_block_table_find(heap->blocks, GPOINTER_TO_SIZE(key));
        if (covers(block, GPOINTER_TO_SIZE(key), address))
            return block;
    }
    return NULL;
}

void ls_heap_unmap(LsHeap *heap, guint64 start, guint64 end)
{
    for (LsRangeWalk walk = {heap->mappings, {start, end}}; ls_range_walk_next(&walk);) {
        if (walk.part.value == LS_ALLOCATORS_MAPPING)
            continue;
        LsBucket *bucket = &g_array_index(heap->mapping_buckets.buckets, LsBucket, walk.part.value);
        const LsValuedRange *whole = ls_range_map_find(heap->mappings, walk.part.start);
        bucket->live_bytes -= walk.part.end - walk.part.start;
        bucket->live_blocks += (whole->start < start) + (whole->end > end) - 1;
    }
    ls_range_map_clear(heap->mappings, start, end);
    if (heap->has_pools && start < end)
        release_pool_blocks_in(heap, start, end - start);
}

void ls_heap_map(LsHeap *heap, guint64 start, guint64 end, guint32 mapping_bucket)
{
    if (start >= end)
        return;
    ls_heap_unmap(heap, start, end);
    ls_range_map_set(heap->mappings, start, end, mapping_bucket);
    if (mapping_bucket == LS_ALLOCATORS_MAPPING)
        return;
    LsBucket *bucket = &g_array_index(heap->mapping_buckets.buckets, LsBucket, mapping_bucket);
    bucket->live_bytes += end - start;
    bucket->live_blocks++;
    bucket->peak_bytes = MAX(bucket->peak_bytes, bucket->live_bytes);
    if (!heap->paused) {
        bucket->allocations++;
        bucket->bytes += end - start;
    }
}

static void reset_buckets(GArray *buckets)
{
    for (guint i = 0; i < buckets->len; i++) {
        LsBucket *bucket = &g_array_index(buckets, LsBucket, i);
        bucket->allocations = bucket->bytes = bucket->temporaries = 0;
        bucket->peak_bytes = bucket->live_bytes;
    }
}

void ls_heap_reset_counters(LsHeap *heap)
{
    reset_buckets(heap->buckets.buckets);
    reset_buckets(heap->mapping_buckets.buckets);
    memset(heap->allocated, 0, sizeof heap->allocated);
    heap->totals = (LsHeapTotals){.live_blocks = heap->totals.live_blocks,
                                  .live_bytes = heap->totals.live_bytes,
                                  .peak_bytes = heap->totals.live_bytes,
                                  .peak_time = heap->now};
    heap->recent_peak = heap->totals.live_bytes;
}

typedef struct {
    GTreeNode *next_pooled;
    LsVisitBlocks visit;
    gpointer data;
} Merge;

static void visit_pooled_below(Merge *merge, guint64 end)
{
    for (; merge->next_pooled; merge->next_pooled = g_tree_node_next(merge->next_pooled)) {
        guint64 address = GPOINTER_TO_SIZE(g_tree_node_key(merge->next_pooled));
        if (address >= end)
            break;
        merge->visit(&address, g_tree_node_value(merge->next_pooled), 1, merge->data);
    }
}

static void visit_merged(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    Merge *merge = data;
    for (guint i = 0; i < count; i++) {
        visit_pooled_below(merge, addresses[i]);
        merge->visit(&addresses[i], &blocks[i], 1, merge->data);
    }
}

guint64 ls_heap_foreach_from(const LsHeap *heap, guint64 from, LsVisitBlocks visit, gpointer data)
{
    Merge merge = {g_tree_lower_bound(heap->pool_blocks, GSIZE_TO_POINTER(from)), visit, data};
    if (!merge.next_pooled)
        return ls_block_table_foreach_from(heap->blocks, from, visit, data);
    guint64 next = ls_block_table_foreach_from(heap->blocks, from, visit_merged, &merge);
    visit_pooled_below(&merge, next);
    return next;
}

void ls_heap_foreach(const LsHeap *heap, LsVisitBlocks visit, gpointer data)
{
    for (guint64 from = 0; from != LS_NO_MORE_BLOCKS;)
        from = ls_heap_foreach_from(heap, from, visit, data);
}

LsTimelinePoint ls_heap_take_point(LsHeap *heap)
{
    LsTimelinePoint point = {heap->now, heap->totals.live_bytes, heap->recent_peak};
    heap->recent_peak = heap->totals.live_bytes;
    return point;
}
