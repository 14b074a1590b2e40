/* A listing in slices gives the blocks of its first moment, whatever the heap does meanwhile. */
#include "scan/block-list.h"

enum { N_PLACES = 400000, SPACING = 64, BASE = 1 << 24 };

static void change_heap(LsHeap *heap, GRand *random, int count, gboolean uses_pools)
{
    for (int i = 0; i < count; i++) {
        guint64 address = BASE + SPACING * (guint64)g_rand_int_range(random, 0, N_PLACES);
        guint32 size = g_rand_int_range(random, 0, 40), bucket = g_rand_int_range(random, 0, 2);
        LsBlock block;
        if (size < 8) {
            ls_heap_release(heap, address, FALSE);
        } else if (size < 12) {
            if (ls_heap_take_out(heap, address, &block))
                ls_heap_put_back(heap, address, &block);
        } else if (size == 12 && uses_pools) {
            ls_heap_allocate_in_pool(heap, address + 4, 4, bucket);
        } else {
            ls_heap_allocate(heap, address, size, bucket);
            ls_block_table_find(heap->blocks, address)->spare = size == 13 ? 8 : 0;
        }
    }
}

static void assert_same(const LsBlockList *list, const LsBlockList *expected)
{
    g_assert_cmpmem(list->blocks, list->n_blocks * sizeof *list->blocks, expected->blocks,
                    expected->n_blocks * sizeof *list->blocks);
    g_assert_cmpmem(list->stacks, list->n_blocks * sizeof *list->stacks, expected->stacks,
                    expected->n_blocks * sizeof *list->stacks);
    for (guint32 i = 0; i < list->n_blocks; i++) {
        g_assert_cmpuint(ls_block_list_extent(list, i), ==, ls_block_list_extent(expected, i));
        g_assert_true(ls_block_list_may_cover(list, list->blocks[i].address));
    }
}

/* Pools appear during the second listing, and are there from the start of the third. */
static void test_changing_heap(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    g_autoptr(LsHeap) heap = ls_heap_new();
    for (guint32 location = 1; location <= 2; location++)
        ls_bucket_table_find(&heap->buckets,
                             &(LsBucket){ls_stack_tree_child(&heap->stacks, LS_STACK_ROOT, location)});
    change_heap(heap, random, N_PLACES, FALSE);
    for (int round = 0; round < 3; round++) {
        g_autoptr(LsBlockList) expected = ls_block_list_from_heap(heap, NULL);
        LsBlockListing *listing = ls_block_listing_begin(heap, NULL);
        int n_slices = 0;
        do {
            change_heap(heap, random, 30000, round > 0);
            n_slices++;
        } while (ls_block_listing_advance(listing, heap));
        g_autoptr(LsBlockList) list = ls_block_listing_end(listing);
        g_assert_true(round == 2 || n_slices > 2);
        assert_same(list, expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/block-listing/changing-heap", test_changing_heap);
    return g_test_run();
}
