#include "graph/marker.h"
#include "graph/retained.h"
#include "support/made-up-heap.h"

static LsCheck *check_graph(const LsGraph *graph)
{
    LsCheck *check = ls_check_new();
    g_autofree guint8 *verdicts = ls_mark_and_sweep(graph, NULL, NULL, NULL, check);
    ls_find_holders(graph, verdicts, made_up_root_name, NULL, check);
    return check;
}

static LsCheck *check_heap(MadeUpHeap *heap)
{
    g_autoptr(LsGraph) graph = made_up_graph(heap);
    return check_graph(graph);
}

/* "g 2 3x10": a root, a block from stack 2, and ten from stack 3. A ring ends with "@". */
static void assert_steps(const LsChain *chain, const char *expected)
{
    g_assert_nonnull(chain);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < chain->steps->len; i++) {
        const LsHolder *step = &g_array_index(chain->steps, LsHolder, i);
        if (step->name)
            g_string_append_printf(text, " %s", step->name);
        else
            g_string_append_printf(text, " %u", step->stack);
        if (step->count != 1)
            g_string_append_printf(text, "x%" G_GUINT64_FORMAT, step->count);
    }
    g_string_append(text, chain->cycle ? " @" : "");
    g_assert_cmpstr(text->str + 1, ==, expected);
}

static void assert_chain(const LsCheck *check, LsStackId stack, const char *expected)
{
    assert_steps(ls_check_find_chain(check, stack), expected);
}

static void assert_block_chain(const LsGraph *graph, guint32 block, const char *expected)
{
    LsChain chain;
    ls_find_block_holders(graph, block, made_up_root_name, NULL, &chain);
    assert_steps(&chain, expected);
    g_array_unref(chain.steps);
}

/* "g=30 g/2=30": each node's path and retained bytes, in the tree's own order. */
static void assert_retained(const LsCheck *check, const char *expected)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < check->retained->len; i++) {
        const LsRetained *node = &g_array_index(check->retained, LsRetained, i);
        char *path = node->parent == LS_NO_PARENT
                         ? g_strdup(node->holder.name)
                         : g_strdup_printf("%s/%u", (char *)paths->pdata[node->parent], node->holder.stack);
        g_ptr_array_add(paths, path);
        g_string_append_printf(text, " %s=%" G_GUINT64_FORMAT, path, node->retained.bytes);
    }
    g_assert_cmpstr(text->str + 1, ==, expected);
}

static void test_shortest_way(void)
{
    MadeUpHeap *heap = made_up_heap();
    guint32 first = made_up_list(heap, 4, 2, 4, 10);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'g', first);
    made_up_pointer(heap, first, first + 3);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'i', (first + 3) | LS_EDGE_INTERIOR);

    g_autoptr(LsCheck) check = check_heap(heap);
    assert_chain(check, 4, "g 2 3 4");
    assert_chain(check, 5, "g 2 5");
    assert_retained(check, "g=40 g/2=40 g/2/3=20 g/2/5=10 g/2/3/4=10");
}

static void test_cursor_does_not_hide_owner(void)
{
    MadeUpHeap *heap = made_up_heap();
    guint32 owned = made_up_list(heap, 2, 2, 2, 10), local = made_up_block(heap, 4, 5);
    made_up_root(heap, LS_HOLDER_REGISTER, 'r', local);
    made_up_root(heap, LS_HOLDER_STACK, 's', local);
    made_up_root(heap, LS_HOLDER_STACK, 's', owned + 1);
    made_up_root(heap, LS_HOLDER_MAPPING, 'm', owned + 1);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'g', owned);

    g_autoptr(LsCheck) check = check_heap(heap);
    assert_chain(check, 3, "g 2 3");
    assert_chain(check, 4, "s 4");
    assert_retained(check, "g=20 g/2=20 g/2/3=10 s=5 s/4=5");
}

static void test_chain_is_typical(void)
{
    MadeUpHeap *heap = made_up_heap();
    guint32 table = made_up_block(heap, 2, 8), deep = made_up_list(heap, 20, 4, 1, 8);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'g', table);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'd', deep);
    made_up_pointer(heap, deep + 19, made_up_block(heap, 3, 50));
    for (guint i = 0; i < 26; i++) {
        made_up_root(heap, LS_HOLDER_GLOBAL, (char)('A' + i), made_up_block(heap, 3, 50));
        made_up_pointer(heap, table, made_up_block(heap, 3, 50));
    }
    g_autoptr(LsCheck) check = check_heap(heap);
    assert_chain(check, 3, "g 2 3");
}

static void test_lists_collapse(void)
{
    MadeUpHeap *heap = made_up_heap();
    guint32 plain = made_up_list(heap, 1000000, 2, 1, 1);
    made_up_pointer(heap, plain + 999999, made_up_block(heap, 3, 1));
    made_up_root(heap, LS_HOLDER_GLOBAL, 'p', plain);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'a', made_up_list(heap, 1000, 4, 2, 1));

    g_autoptr(LsCheck) check = check_heap(heap);
    assert_chain(check, 2, "p 2x1000000");
    assert_chain(check, 3, "p 2x1000000 3");
    assert_chain(check, 4, "a 4x999");
    assert_chain(check, 5, "a 4x999 5");
    assert_retained(check, "p=1000001 p/2=1000001 a=1000 a/4=1000 a/4/5=500 p/2/3=1");
}

static void test_lost_ring(void)
{
    MadeUpHeap *heap = made_up_heap();
    guint32 ring = made_up_list(heap, 3, 2, 3, 10), buffer = made_up_block(heap, 5, 10);
    made_up_pointer(heap, ring + 2, ring);
    made_up_pointer(heap, ring + 1, buffer);
    guint32 long_ring = made_up_list(heap, 100, 6, 1, 10), alone = made_up_block(heap, 7, 10);
    made_up_pointer(heap, long_ring + 99, long_ring);
    made_up_pointer(heap, alone, alone);
    guint32 tail = made_up_block(heap, 6, 10);
    made_up_pointer(heap, long_ring, tail);

    g_autoptr(LsGraph) graph = made_up_graph(heap);
    g_autoptr(LsCheck) check = check_graph(graph);
    assert_chain(check, 2, "3 4 2 @");
    assert_chain(check, 4, "2 3 4 @");
    assert_chain(check, 5, "2 3 5");
    assert_chain(check, 6, "6x100 @");
    assert_chain(check, 7, "7 @");
    assert_block_chain(graph, ring + 1, "4 2 3 @");
    assert_block_chain(graph, tail, "6x2");
    g_assert_cmpuint(check->retained->len, ==, 0);
}

static void test_shared_blocks(void)
{
    MadeUpHeap *heap = made_up_heap();
    guint32 shared = made_up_list(heap, 2, 2, 2, 100), twice = made_up_block(heap, 4, 7);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'a', shared);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'b', shared);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'b', twice);
    made_up_root(heap, LS_HOLDER_GLOBAL, 'b', twice);

    g_autoptr(LsCheck) check = check_heap(heap);
    assert_retained(check,
                    "a and other roots=200 a and other roots/2=200 a and other roots/2/3=100 b=7 b/4=7");
}

static void test_neighbouring_tables(void)
{
    MadeUpHeap *heap = made_up_heap();
    for (guint i = 0; i < 5000; i++)
        made_up_root(heap, LS_HOLDER_GLOBAL, i < 3000 ? 'a' : 'b', made_up_block(heap, 2, 1));
    g_autoptr(LsCheck) check = check_heap(heap);
    assert_retained(check, "a=3000 a/2=3000 b=2000 b/2=2000");
}

static void test_results_are_bounded(void)
{
    MadeUpHeap *heap = made_up_heap();
    made_up_root(heap, LS_HOLDER_GLOBAL, 'd', made_up_list(heap, 1000, 2, 1000, 100));
    for (guint i = 0; i < 300000; i++)
        made_up_root(heap, LS_HOLDER_GLOBAL, 'w', made_up_block(heap, 2000 + i, 1));
    made_up_root(heap, LS_HOLDER_STACK, 's', made_up_block(heap, 1500, 1000000));

    g_autoptr(LsCheck) check = check_heap(heap);
    g_assert_cmpuint(check->chains->len, ==, LS_MAX_CHAINS);
    g_assert_cmpuint(check->retained->len, ==, LS_MAX_RETAINED_NODES);
    g_assert_cmpuint(g_array_index(check->retained, LsRetained, 1).holder.stack, ==, 1500);
    g_assert_cmpuint(ls_check_find_chain(check, 1001)->steps->len, ==, LS_MAX_CHAIN_STEPS);
}

static void test_random_heaps_add_up(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (guint round = 0; round < 2000; round++) {
        g_autoptr(LsGraph) graph = made_up_random_graph(random);
        g_autoptr(LsCheck) check = check_graph(graph);
        guint64 under_roots = 0, own = 0;
        for (guint i = 0; i < check->retained->len; i++) {
            const LsRetained *node = &g_array_index(check->retained, LsRetained, i);
            g_assert_true(node->parent == LS_NO_PARENT || node->parent < i);
            under_roots += node->parent == LS_NO_PARENT ? node->retained.bytes : 0;
            own += node->own.bytes;
        }
        guint64 held = check->totals[LS_VERDICT_REACHABLE].bytes + check->totals[LS_VERDICT_POSSIBLE].bytes;
        g_assert_cmpuint(own, ==, under_roots);
        g_assert_cmpuint(own, >=, held);
        g_assert_cmpuint(own, <=, held + check->totals[LS_VERDICT_SUPPRESSED].bytes);

        for (guint32 block = 0; block < graph->n_blocks; block++) {
            const GArray *steps = ls_check_find_chain(check, graph->stacks[block])->steps;
            g_assert_cmpuint(g_array_index(steps, LsHolder, steps->len - 1).stack, ==, graph->stacks[block]);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/holders/shortest-way", test_shortest_way);
    g_test_add_func("/holders/cursor-does-not-hide-owner", test_cursor_does_not_hide_owner);
    g_test_add_func("/holders/chain-is-typical", test_chain_is_typical);
    g_test_add_func("/holders/lists-collapse", test_lists_collapse);
    g_test_add_func("/holders/lost-ring", test_lost_ring);
    g_test_add_func("/holders/shared-blocks", test_shared_blocks);
    g_test_add_func("/holders/neighbouring-tables", test_neighbouring_tables);
    g_test_add_func("/holders/results-are-bounded", test_results_are_bounded);
    g_test_add_func("/holders/random-heaps-add-up", test_random_heaps_add_up);
    return g_test_run();
}
