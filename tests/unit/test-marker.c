#include "graph/marker.h"
#include "support/made-up-heap.h"

enum { MOST_BLOCKS = 60, SUPPRESSED_STACK = 9 };

static const char *suppress_one_stack(const LsSuspect *suspect, gpointer asked)
{
    g_assert_cmpint(suspect->verdict, !=, LS_VERDICT_REACHABLE);
    g_assert_true(suspect->verdict != LS_VERDICT_LOST || suspect->n_lost > 0);
    g_assert_true(
        g_hash_table_add(asked, GUINT_TO_POINTER(suspect->stack * LS_N_VERDICTS + suspect->verdict)));
    return suspect->stack == SUPPRESSED_STACK ? "rule" : NULL;
}

static guint8 *mark(const LsGraph *graph, const LsCheck *previous, LsCheck *check)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    return ls_mark_and_sweep(graph, suppress_one_stack, asked, previous, check);
}

static LsCheck *check_heap(MadeUpHeap *heap, const LsCheck *previous)
{
    g_autoptr(LsGraph) graph = made_up_graph(heap);
    LsCheck *check = ls_check_new();
    g_free(mark(graph, previous, check));
    return check;
}

static const LsLeak *leak_at(const LsCheck *check, guint index)
{
    g_assert_cmpuint(index, <, check->leaks->len);
    return &g_array_index(check->leaks, LsLeak, index);
}

static void assert_amount(LsAmount amount, guint64 bytes, guint64 blocks)
{
    g_assert_cmpuint(amount.bytes, ==, bytes);
    g_assert_cmpuint(amount.blocks, ==, blocks);
}

/* The naive marker keeps sets of blocks as the bits of a word. */
typedef guint64 Set;
#define ONLY(block) ((Set)1 << (block))

static Set target_if(const LsGraph *graph, LsEdge edge, gboolean any)
{
    guint32 target = ls_edge_target(edge);
    return any || edge == target || graph->blocks[target].flags == LS_BLOCK_RUNTIME ? ONLY(target) : 0;
}

static Set spread(const LsGraph *graph, Set set, Set within, gboolean any)
{
    for (Set before = 0; before != set;) {
        before = set;
        for (guint32 block = 0; block < graph->n_blocks; block++)
            for (guint32 i = graph->first_edge[block]; set & ONLY(block) && i < graph->first_edge[block + 1];
                 i++)
                set |= target_if(graph, graph->edges[i], any) & within;
    }
    return set;
}

static Set held_by_roots(const LsGraph *graph, gboolean any)
{
    Set set = 0;
    for (guint i = 0; i < graph->root_edges->len; i++)
        set |= target_if(graph, g_array_index(graph->root_edges, LsRootEdge, i).edge, any);
    return spread(graph, set, ~(Set)0, any);
}

static gboolean comes_before(const LsGraph *graph, guint32 a, guint32 b)
{
    if (graph->stacks[a] != graph->stacks[b])
        return graph->stacks[a] < graph->stacks[b];
    return graph->blocks[a].size != graph->blocks[b].size ? graph->blocks[a].size > graph->blocks[b].size
                                                          : a < b;
}

/* It heads a group if it holds all that hold it, and comes first among them. */
static gboolean is_head(const LsGraph *graph, guint32 block, Set lost)
{
    Set held = spread(graph, ONLY(block), lost, TRUE);
    for (guint32 other = 0; other < graph->n_blocks; other++)
        if (lost & ONLY(other) && spread(graph, ONLY(other), lost, TRUE) & ONLY(block) &&
            (comes_before(graph, other, block) || !(held & ONLY(other))))
            return FALSE;
    return TRUE;
}

static void mark_naively(const LsGraph *graph, guint8 *verdicts)
{
    Set reachable = held_by_roots(graph, FALSE), possible = held_by_roots(graph, TRUE), hidden = 0;
    for (guint32 i = 0; i < graph->n_blocks; i++) {
        if (graph->blocks[i].flags == LS_BLOCK_RUNTIME)
            reachable |= ONLY(i);
        if (graph->blocks[i].flags == LS_BLOCK_IGNORED || graph->stacks[i] == SUPPRESSED_STACK)
            hidden |= ONLY(i);
    }
    hidden = spread(graph, hidden & ~reachable, ~reachable, TRUE);
    for (guint32 i = 0; i < graph->n_blocks; i++) {
        if (reachable & ONLY(i))
            verdicts[i] = LS_VERDICT_REACHABLE;
        else if (hidden & ONLY(i))
            verdicts[i] = LS_VERDICT_SUPPRESSED;
        else if (possible & ONLY(i))
            verdicts[i] = LS_VERDICT_POSSIBLE;
        else
            verdicts[i] =
                is_head(graph, i, ~(reachable | possible | hidden)) ? LS_VERDICT_LOST : LS_VERDICT_INDIRECT;
    }
}

static void assert_sums(const LsGraph *graph, const guint8 *verdicts, const LsCheck *check)
{
    guint64 totals[LS_N_VERDICTS] = {0}, listed[LS_N_VERDICTS] = {0}, under_heads = 0;
    for (guint32 i = 0; i < graph->n_blocks; i++)
        totals[verdicts[i]] += graph->blocks[i].size;
    for (guint i = 0; i < check->leaks->len; i++) {
        const LsLeak *leak = leak_at(check, i);
        listed[leak->verdict] += leak->amount.bytes;
        under_heads += leak->indirect.bytes;
        g_assert_cmpuint(leak->blocks->len, ==, leak->amount.blocks);
        g_assert_cmpint(leak->suppression != NULL, ==, leak->verdict == LS_VERDICT_SUPPRESSED);
        g_assert_true(i == 0 || leak_at(check, i - 1)->verdict <= leak->verdict);
    }
    for (guint verdict = 0; verdict < LS_N_VERDICTS; verdict++) {
        g_assert_cmpuint(check->totals[verdict].bytes, ==, totals[verdict]);
        g_assert_cmpuint(listed[verdict], ==, verdict == LS_VERDICT_REACHABLE ? 0 : totals[verdict]);
    }
    g_assert_cmpuint(under_heads, ==, totals[LS_VERDICT_INDIRECT]);
}

static void test_agrees_with_naive_marker(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < 3000; round++) {
        g_autoptr(LsGraph) graph = made_up_random_graph(random);
        g_autoptr(LsCheck) check = ls_check_new();
        g_autofree guint8 *verdicts = mark(graph, NULL, check);
        guint8 expected[MOST_BLOCKS];
        mark_naively(graph, expected);
        g_assert_cmpmem(verdicts, graph->n_blocks, expected, graph->n_blocks);
        assert_sums(graph, verdicts, check);
    }
}

static void test_ring_into_ring(void)
{
    MadeUpHeap *heap = made_up_heap();
    guint32 held = made_up_list(heap, 3, 2, 1, 10), holder = made_up_list(heap, 3, 3, 1, 100);
    made_up_pointer(heap, held + 2, held);
    made_up_pointer(heap, holder + 2, holder);
    made_up_pointer(heap, holder + 1, held + 1);

    g_autoptr(LsCheck) check = check_heap(heap, NULL);
    assert_amount(check->totals[LS_VERDICT_LOST], 100, 1);
    assert_amount(leak_at(check, 0)->indirect, 230, 5);
    assert_amount(leak_at(check, 1)->amount, 200, 2);
    assert_amount(leak_at(check, 2)->amount, 30, 3);
}

/* Cycles of one kind, whose blocks lie in either order, and a block that two kinds of head hold. */
static void test_heads_ignore_addresses(void)
{
    for (guint order = 0; order < 2; order++) {
        MadeUpHeap *heap = made_up_heap();
        for (guint i = 0; i < 2; i++) {
            guint32 first = made_up_block(heap, 2 + i, 100 - 90 * i),
                    second = made_up_block(heap, 3 - i, 10 + 90 * i);
            made_up_pointer(heap, first, second);
            made_up_pointer(heap, second, first);
        }
        guint32 shared = made_up_block(heap, 6, 1);
        made_up_pointer(heap, made_up_block(heap, 4 + order, 5), shared);
        made_up_pointer(heap, made_up_block(heap, 5 - order, 5), shared);

        g_autoptr(LsCheck) check = check_heap(heap, NULL);
        g_assert_cmpuint(leak_at(check, 0)->stack, ==, 2);
        assert_amount(leak_at(check, 0)->amount, 200, 2);
        assert_amount(leak_at(check, 0)->indirect, 20, 2);
        g_assert_cmpuint(leak_at(check, 1)->stack, ==, 4);
        assert_amount(leak_at(check, 1)->indirect, 1, 1);
    }
}

static void test_million_node_list(void)
{
    MadeUpHeap *heap = made_up_heap();
    made_up_block(heap, 2, 16);
    for (guint32 i = 1; i < 1000000; i++)
        made_up_pointer(heap, made_up_block(heap, 2, 16), i - 1);

    g_autoptr(LsCheck) check = check_heap(heap, NULL);
    assert_amount(leak_at(check, 0)->amount, 16, 1);
    assert_amount(leak_at(check, 0)->indirect, 15999984, 999999);
    g_assert_cmpuint(leak_at(check, 1)->blocks->len, ==, LS_LISTED_BLOCKS);
}

/* Wide enough to be shared among threads. Each block has two parents; every thousandth has none. */
static void test_wide_heap(void)
{
    enum { N_BLOCKS = 400000, LOST_EVERY = 1000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    MadeUpHeap *heap = made_up_heap();
    made_up_root(heap, LS_HOLDER_GLOBAL, 'g', made_up_block(heap, 2, 16));
    for (gint32 i = 1; i < N_BLOCKS; i++) {
        guint32 block = made_up_block(heap, 2, 16);
        for (int n_parents = 0; n_parents < 2 && block % LOST_EVERY != 1; n_parents++) {
            guint32 parent = g_rand_int_range(random, 0, i);
            made_up_pointer(heap, parent - (parent % LOST_EVERY == 1), block);
        }
    }
    g_autoptr(LsCheck) check = check_heap(heap, NULL);
    assert_amount(check->totals[LS_VERDICT_LOST], 16 * N_BLOCKS / LOST_EVERY, N_BLOCKS / LOST_EVERY);
    g_assert_cmpuint(check->totals[LS_VERDICT_REACHABLE].blocks, ==, N_BLOCKS - N_BLOCKS / LOST_EVERY);
}

static void test_suppressed_part_leaves_its_head(void)
{
    MadeUpHeap *heap = made_up_heap();
    made_up_list(heap, 4, SUPPRESSED_STACK - 2, 4, 8);

    g_autoptr(LsCheck) check = check_heap(heap, NULL);
    assert_amount(leak_at(check, 0)->indirect, 8, 1);
    assert_amount(check->totals[LS_VERDICT_SUPPRESSED], 16, 2);
    g_assert_cmpstr(leak_at(check, 3)->suppression, ==, "rule");
}

static LsCheck *check_losses(const guint counts[3], const LsCheck *previous)
{
    MadeUpHeap *heap = made_up_heap();
    for (guint stack = 0; stack < 3; stack++)
        for (guint i = 0; i < counts[stack]; i++)
            made_up_block(heap, 2 + stack, 10);
    return check_heap(heap, previous);
}

static void test_fresh(void)
{
    g_autoptr(LsCheck) first = check_losses((guint[]){5, 4, 0}, NULL);
    g_autoptr(LsCheck) second = check_losses((guint[]){7, 3, 1}, first);
    assert_amount(leak_at(first, 0)->fresh, 0, 0);
    assert_amount(leak_at(second, 0)->fresh, 20, 2);
    assert_amount(leak_at(second, 1)->fresh, 0, 0);
    assert_amount(leak_at(second, 2)->fresh, 10, 1);
}

static LsCheck *check_lost_list(guint length, const LsCheck *previous)
{
    MadeUpHeap *heap = made_up_heap();
    made_up_list(heap, length, 2, 1, 8);
    return check_heap(heap, previous);
}

static void test_fresh_under_an_old_head(void)
{
    g_autoptr(LsCheck) first = check_lost_list(3, NULL);
    g_autoptr(LsCheck) second = check_lost_list(5, first);
    assert_amount(leak_at(second, 0)->amount, 8, 1);
    assert_amount(leak_at(second, 0)->fresh, 16, 2);
}

static void test_empty_heap(void)
{
    g_autoptr(LsCheck) check = check_heap(made_up_heap(), NULL);
    g_assert_cmpuint(check->leaks->len, ==, 0);
}

static void test_find_block(void)
{
    MadeUpHeap *heap = made_up_heap();
    made_up_block(heap, 2, 8);
    made_up_block(heap, 2, 0);
    g_autoptr(LsGraph) graph = made_up_graph(heap);
    guint64 full = graph->blocks[0].address, empty = graph->blocks[1].address;
    g_assert_cmpuint(ls_graph_find_block(graph, full - 1), ==, LS_NO_BLOCK);
    g_assert_cmpuint(ls_graph_find_block(graph, full + 7), ==, 0);
    g_assert_cmpuint(ls_graph_find_block(graph, full + 8), ==, LS_NO_BLOCK);
    g_assert_cmpuint(ls_graph_find_block(graph, empty), ==, 1);
    g_assert_cmpuint(ls_graph_find_block(graph, empty + 1), ==, LS_NO_BLOCK);
}

static LsMaker give_maker(LsStackId stack, gpointer maker)
{
    return *(LsMaker *)maker;
}

/* The verdict on so many objects from one stack, which only a weak edge leads to. */
static LsVerdict judge_weakly_held(LsMaker maker, LsWeakness weakness, guint count)
{
    MadeUpHeap *heap = made_up_heap();
    for (guint i = 0; i < count; i++)
        made_up_list(heap, 2, LS_FIRST_STACK, 2, 16);
    g_autoptr(LsGraph) graph = made_up_graph(heap);
    for (guint32 i = 0; i < count; i++)
        g_array_append_vals(graph->weak_edges, &(LsWeakEdge){LS_NO_BLOCK, 2 * i, weakness}, 1);
    g_autoptr(LsCheck) check = ls_check_new();
    g_autofree guint8 *verdicts =
        ls_mark_by_rules(graph, (LsMarkRules){NULL, give_maker, &maker}, NULL, check);
    g_assert_cmpint(verdicts[1], ==, verdicts[0] == LS_VERDICT_LOST ? LS_VERDICT_INDIRECT : verdicts[0]);
    g_assert_cmpuint(check->blind_spots->len, ==, 0);
    return verdicts[0];
}

static void test_weak_edges(void)
{
    g_assert_cmpint(judge_weakly_held(LS_MAKER_CALL, LS_WEAK_IN_TABLE, 1), ==, LS_VERDICT_LOST);
    g_assert_cmpint(judge_weakly_held(LS_MAKER_CALL, LS_WEAK_REFERENCE, 2), ==, LS_VERDICT_POSSIBLE);
    g_assert_cmpint(judge_weakly_held(LS_MAKER_CALL, LS_WEAK_REFERENCE, 3), ==, LS_VERDICT_LOST);
    g_assert_cmpint(judge_weakly_held(LS_MAKER_LIBRARY, LS_WEAK_IN_TABLE, 2), ==, LS_VERDICT_POSSIBLE);
    g_assert_cmpint(judge_weakly_held(LS_MAKER_LIBRARY, LS_WEAK_IN_TABLE, 3), ==, LS_VERDICT_LOST);
    g_assert_cmpint(judge_weakly_held(LS_MAKER_LIBRARY, LS_WEAK_REFERENCE, 9), ==, LS_VERDICT_POSSIBLE);
    g_assert_cmpint(judge_weakly_held(LS_MAKER_TOOLKIT, LS_WEAK_IN_TABLE, 9), ==, LS_VERDICT_POSSIBLE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/marker/agrees-with-naive-marker", test_agrees_with_naive_marker);
    g_test_add_func("/marker/ring-into-ring", test_ring_into_ring);
    g_test_add_func("/marker/million-node-list", test_million_node_list);
    g_test_add_func("/marker/suppressed-part-leaves-its-head", test_suppressed_part_leaves_its_head);
    g_test_add_func("/marker/wide-heap", test_wide_heap);
    g_test_add_func("/marker/fresh", test_fresh);
    g_test_add_func("/marker/fresh-under-an-old-head", test_fresh_under_an_old_head);
    g_test_add_func("/marker/empty-heap", test_empty_heap);
    g_test_add_func("/marker/find-block", test_find_block);
    g_test_add_func("/marker/heads-ignore-addresses", test_heads_ignore_addresses);
    g_test_add_func("/marker/weak-edges", test_weak_edges);
    return g_test_run();
}
