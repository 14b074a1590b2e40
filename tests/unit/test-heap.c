/* Holds the heap model's tables against naive ones, on seeded random events. */
#include "snapshot/heap-export.h"

enum { N_PLACES = 4000, N_BUCKETS = 7, N_STEPS = 200000 };

/* Dense and sparse, across the edges of spans, leaves and branches. */
static guint64 address_of(guint place)
{
    static const guint64 bases[] = {0x10000, 0x1ff000, 0x3ffffc000, 0x7f0000000000};
    static const guint64 steps[] = {8, 24, 80, 4104};
    guint quarter = place / (N_PLACES / 4);
    return bases[quarter] + steps[quarter] * (place % (N_PLACES / 4));
}

typedef struct {
    gboolean is_live;
    guint64 size;
    guint32 bucket;
} Expected;

static LsHeap *new_heap_with_buckets(void)
{
    LsHeap *heap = ls_heap_new();
    for (guint32 i = 0; i < N_BUCKETS; i++) {
        LsBucket bucket = {.stack = ls_stack_tree_child(&heap->stacks, LS_STACK_ROOT, i)};
        g_assert_cmpuint(ls_bucket_table_find(&heap->buckets, &bucket), ==, i);
    }
    return heap;
}

static void collect(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    for (guint i = 0; i < count; i++)
        g_array_append_vals(data, (guint64[]){addresses[i], blocks[i].size, blocks[i].bucket}, 3);
}

static void assert_listing(const LsHeap *heap, const Expected *expected)
{
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(guint64));
    ls_heap_foreach(heap, collect, listed);
    for (guint place = 0; place < N_PLACES; place++) {
        if (expected[place].is_live)
            g_array_append_vals(
                wanted, (guint64[]){address_of(place), expected[place].size, expected[place].bucket}, 3);
    }
    g_assert_cmpmem(listed->data, listed->len * sizeof(guint64), wanted->data, wanted->len * sizeof(guint64));
}

static LsProcess *export(const LsHeap *heap, LsLostBlocks lost)
{
    LsProcess *process = ls_process_new();
    g_array_append_vals(process->timeline, &(LsTimelinePoint){heap->now}, 1);
    ls_heap_export_tables(heap, FALSE, process);
    g_autoptr(LsBlockExport) blocks = ls_block_export_new(process, lost);
    for (guint64 from = 0; from != LS_NO_MORE_BLOCKS;) {
        g_autoptr(GArray) slice = g_array_new(FALSE, FALSE, sizeof(LsCopiedBlock));
        from = ls_heap_copy_slice(heap, from, slice);
        ls_block_export_add(blocks, slice);
    }
    return process;
}

static void test_blocks_and_peak(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(LsHeap) heap = new_heap_with_buckets();
    g_autofree Expected *expected = g_new0(Expected, N_PLACES);
    guint64 live[N_BUCKETS] = {0}, at_peak[N_BUCKETS] = {0}, total = 0, peak = 0;
    for (guint step = 0; step < N_STEPS; step++) {
        guint place = g_rand_int_range(random, 0, N_PLACES);
        Expected *block = &expected[place];
        /* The heap fills and empties by turns. */
        gboolean allocates = g_rand_int_range(random, 0, 10) < (step / 25000 % 2 ? 1 : 9);
        if (!allocates) {
            g_assert_cmpint(ls_heap_release(heap, address_of(place), FALSE), ==, block->is_live);
            live[block->bucket] -= block->size;
            total -= block->size;
            *block = (Expected){0};
        } else if (!block->is_live) {
            *block = (Expected){TRUE, g_rand_int_range(random, 0, 9), g_rand_int_range(random, 0, N_BUCKETS)};
            ls_heap_allocate(heap, address_of(place), block->size, block->bucket);
            live[block->bucket] += block->size;
            total += block->size;
            g_assert_true(ls_heap_find_covering(heap, address_of(place) + block->size / 2) ==
                          ls_heap_find(heap, address_of(place)));
        }
        if (total > peak) {
            peak = total;
            memcpy(at_peak, live, sizeof live);
        }
        if (step % 9973 == 0)
            assert_listing(heap, expected);
    }
    g_autoptr(LsProcess) process = export(heap, (LsLostBlocks){0});
    g_assert_cmpuint(heap->totals.peak_bytes, ==, peak);
    for (guint i = 0; i < N_BUCKETS; i++) {
        g_assert_cmpuint(g_array_index(process->buckets, LsBucket, i).live_bytes, ==, live[i]);
        g_assert_cmpuint(g_array_index(process->buckets, LsBucket, i).peak_bytes, ==, at_peak[i]);
    }
}

static void test_large_heap_has_a_bounded_map(void)
{
    const guint64 count = 10 * (guint64)LS_MAX_MAP_RUNS;
    g_autoptr(LsHeap) heap = new_heap_with_buckets();
    for (guint64 i = 0; i < count; i++)
        ls_heap_allocate(heap, 0x100000 + 48 * i, 40, 0);
    ls_heap_allocate(heap, 0x100000 + 48 * 1000 + 40, 8, 1);
    g_autoptr(GArray) lost = g_array_new(FALSE, FALSE, sizeof(LsUnreachedBlock));
    g_array_append_vals(lost, &(LsUnreachedBlock){0x100000 + 48 * 1000 + 40, 8}, 1);

    g_autoptr(LsProcess) process = export(heap, (LsLostBlocks){lost});
    LsAmount used = {0};
    g_assert_cmpuint(process->map->len, <=, LS_MAX_MAP_RUNS);
    for (guint i = 0; i < process->map->len; i++) {
        const LsMapRun *run = &g_array_index(process->map, LsMapRun, i);
        ls_amount_add(&used, (LsAmount){run->used_bytes, run->blocks});
        g_assert_cmpuint(run->stack, ==, ls_heap_bucket(heap, run->lost_bytes ? 1 : 0)->stack);
    }
    g_assert_cmpuint(used.bytes, ==, 40 * count + 8);
    g_assert_cmpuint(used.blocks, ==, count + 1);
}

static void test_successor_of_a_lost_block(void)
{
    g_autoptr(LsHeap) heap = new_heap_with_buckets();
    g_autoptr(GArray) lost = g_array_new(FALSE, FALSE, sizeof(LsUnreachedBlock));
    g_array_append_vals(lost, (LsUnreachedBlock[]){{0x1000, 8}, {0x2000, 8}, {0x3000, 8}}, 3);
    ls_heap_allocate(heap, 0x3000, 8, 0);
    heap->now = 2;
    ls_heap_allocate(heap, 0x2000, 8, 0);

    g_autoptr(LsProcess) process = export(heap, (LsLostBlocks){lost, 1});
    g_assert_cmpuint(process->map->len, ==, 2);
    g_assert_cmpuint(g_array_index(process->map, LsMapRun, 0).lost_bytes, ==, 0);
    g_assert_cmpuint(g_array_index(process->map, LsMapRun, 1).lost_bytes, ==, 8);
}

static void test_stack_tree(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(LsHeap) heap = ls_heap_new();
    for (guint walk = 0; walk < 30000; walk++) {
        LsStackId stack = g_rand_int_range(random, LS_STACK_ROOT, LS_FIRST_STACK);
        for (int depth = g_rand_int_range(random, 1, 14); depth > 0; depth--) {
            guint32 location = g_rand_int_range(random, 0, 3);
            gpointer key = GUINT_TO_POINTER(stack * 3 + location);
            LsStackId before = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
            LsStackId wanted = before ? before : heap->stacks.nodes->len;
            stack = ls_stack_tree_child(&heap->stacks, stack, location);
            g_assert_cmpuint(stack, ==, wanted);
            g_hash_table_insert(known, key, GUINT_TO_POINTER(stack));
        }
        LsBucket bucket = {.stack = stack, .thread = walk % 2};
        guint32 position = ls_bucket_table_find(&heap->buckets, &bucket);
        g_assert_cmpuint(ls_heap_bucket(heap, position)->stack, ==, stack);
        g_assert_cmpuint(ls_bucket_table_find(&heap->buckets, &bucket), ==, position);
    }
}

static void test_mappings(void)
{
    enum { N_PAGES = 64 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(LsHeap) heap = ls_heap_new();
    int owners[N_PAGES] = {0}; /* a bucket plus one */
    for (guint32 i = 0; i < 3; i++)
        ls_bucket_table_find(&heap->mapping_buckets, &(LsBucket){.stack = LS_FIRST_STACK + i});
    for (guint step = 0; step < 5000; step++) {
        int start = g_rand_int_range(random, 0, N_PAGES), end = g_rand_int_range(random, start, N_PAGES) + 1;
        int owner = g_rand_int_range(random, 0, 4);
        if (owner)
            ls_heap_map(heap, start, end, owner - 1);
        else
            ls_heap_unmap(heap, start, end);
        guint64 sizes[4] = {0};
        for (int page = 0; page < N_PAGES; page++) {
            owners[page] = page >= start && page < end ? owner : owners[page];
            const LsValuedRange *found = ls_range_map_find(heap->mappings, page);
            g_assert_cmpint(found ? (int)found->value + 1 : 0, ==, owners[page]);
            sizes[owners[page]]++;
        }
        for (guint i = 0; i < 3; i++) {
            const LsBucket *bucket = &g_array_index(heap->mapping_buckets.buckets, LsBucket, i);
            g_assert_cmpuint(bucket->live_bytes, ==, sizes[i + 1]);
            g_assert_cmpint(bucket->live_blocks > 0, ==, sizes[i + 1] > 0);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/heap/blocks-and-peak", test_blocks_and_peak);
    g_test_add_func("/heap/bounded-map", test_large_heap_has_a_bounded_map);
    g_test_add_func("/heap/stack-tree", test_stack_tree);
    g_test_add_func("/heap/mappings", test_mappings);
    g_test_add_func("/heap/successor-of-a-lost-block", test_successor_of_a_lost_block);
    return g_test_run();
}
