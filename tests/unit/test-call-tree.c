#include "analysis/access.h"
#include "analysis/leak-tree.h"
#include "support/made-up.h"

#define LIBC "@?@/usr/lib/libc.so.6"

typedef struct {
    LsSnapshot *snapshot;
    LsProcess *process;
    LsFunctions *functions;
} Heap;

static Heap new_heap(void)
{
    LsSnapshot *snapshot = made_up_snapshot();
    return (Heap){snapshot, made_up_process(snapshot, "demo")};
}

static void clear_heap(Heap *heap)
{
    g_clear_pointer(&heap->functions, ls_functions_unref);
    ls_snapshot_unref(heap->snapshot);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heap, clear_heap)

static LsBucket *add(Heap *heap, const char *stack, guint64 bytes)
{
    return made_up_bucket(heap->process, made_up_stack(heap->snapshot, heap->process, stack), bytes, 1);
}

static LsFunctions *functions_of(Heap *heap)
{
    if (!heap->functions)
        heap->functions = ls_functions_new(heap->snapshot->symbols, NULL);
    return heap->functions;
}

static LsCallTree *make_tree(Heap *heap, LsCallTreeOptions options)
{
    return ls_call_tree_new_for_measure(functions_of(heap), heap->process, LS_MEASURE_LIVE_BYTES,
                                        LS_ALL_THREADS, &options);
}

/* Takes the list, and expects "name self/total ...". */
static void assert_list(Heap *heap, GArray *list, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++) {
        const LsFunctionCost *cost = &g_array_index(list, LsFunctionCost, i);
        g_string_append_printf(text, "%s%s %lu/%lu", i ? " " : "",
                               ls_functions_get(heap->functions, cost->function)->name, cost->self,
                               cost->total);
    }
    g_assert_cmpstr(text->str, ==, expected);
    g_array_unref(list);
}

static void assert_functions(Heap *heap, LsCallTreeOptions options, const char *expected)
{
    g_autoptr(LsCallTree) tree = make_tree(heap, options);
    assert_list(heap, ls_call_tree_list_functions(tree), expected);
}

static void describe_rows(Heap *heap, LsCallRow *parent, GString *text)
{
    const GPtrArray *rows = ls_call_row_children(parent);
    g_assert_cmpint(parent->has_children, ==, rows->len > 0);
    guint64 sum = parent->self;
    for (guint i = 0; i < rows->len; i++) {
        LsCallRow *row = g_ptr_array_index(rows, i);
        g_assert_true(row->parent == parent && row->index == i);
        g_string_append_printf(text, "%s%s %lu", i ? ", " : "(",
                               ls_functions_get(heap->functions, row->function)->name, row->total);
        describe_rows(heap, row, text);
        sum += row->total;
    }
    g_assert_cmpuint(sum, ==, parent->total);
    g_string_append(text, rows->len ? ")" : "");
}

/* Takes the root. */
static void assert_rows(Heap *heap, LsCallRow *root, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    describe_rows(heap, root, text);
    g_assert_cmpstr(text->str, ==, expected);
    ls_call_row_free(root);
}

static void test_recursion_counts_once(void)
{
    g_auto(Heap) heap = new_heap();
    add(&heap, "main@a.c:1 > walk@a.c:5 > walk@a.c:5 > walk@a.c:6", 100);
    add(&heap, "main@a.c:1 > walk@a.c:5 > leaf@b.c:5", 10);
    g_autoptr(LsCallTree) tree = make_tree(&heap, (LsCallTreeOptions){0});
    assert_list(&heap, ls_call_tree_list_functions(tree), "walk 100/110 main 0/110 leaf 10/10");

    guint32 walk = ls_functions_of(heap.functions, ls_symbols_frame(heap.snapshot->symbols, 1));
    assert_list(&heap, ls_call_tree_list_callers(tree, walk), "main 0/110 walk 100/100");
    assert_list(&heap, ls_call_tree_list_callees(tree, walk), "walk 100/100 leaf 10/10");

    g_autoptr(GArray) lines = ls_call_tree_list_lines(tree, "a.c");
    const LsLineCost expected[] = {{1, 0, 110}, {5, 0, 110}, {6, 100, 100}};
    g_assert_cmpuint(lines->len, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < lines->len; i++) {
        const LsLineCost *cost = &g_array_index(lines, LsLineCost, i);
        g_assert_true(cost->line == expected[i].line && cost->self == expected[i].self &&
                      cost->total == expected[i].total);
    }
}

static void test_wrappers_and_libraries(void)
{
    g_auto(Heap) heap = new_heap();
    add(&heap, "main@a.c:1 > copy@a.c:9 > strdup" LIBC, 50);
    add(&heap, "main@a.c:2 > setlocale" LIBC " > load_locale" LIBC, 7);
    assert_functions(&heap, (LsCallTreeOptions){0}, "main 0/57 copy 50/50 load_locale 7/7 setlocale 0/7");
    assert_functions(&heap, (LsCallTreeOptions){.fold_libraries = TRUE},
                     "main 0/57 copy 50/50 setlocale 7/7");
    assert_functions(&heap, (LsCallTreeOptions){.trim = LS_TRIM_TO_SITE}, "main 7/57 copy 50/50");
    assert_functions(&heap, (LsCallTreeOptions){.trim = LS_TRIM_NOTHING, .filter = "COPY"},
                     "strdup 50/50 copy 0/50 main 0/50");
}

static void test_filters(void)
{
    g_auto(Heap) heap = new_heap();
    add(&heap, "net@main.c:1", 1);
    add(&heap, "send@net.c:1", 2);
    add(&heap, "call@x.c:1@/opt/libnet.so", 4)->thread = 1;
    assert_functions(&heap, (LsCallTreeOptions){.filter = "net"}, "call 4/4 send 2/2 net 1/1");
    assert_functions(&heap, (LsCallTreeOptions){.filter = "net", .filter_field = LS_FILTER_FUNCTION},
                     "net 1/1");
    assert_functions(&heap, (LsCallTreeOptions){.filter = "net", .filter_field = LS_FILTER_FILE}, "send 2/2");
    assert_functions(&heap, (LsCallTreeOptions){.filter = "net", .filter_field = LS_FILTER_MODULE},
                     "call 4/4");
    assert_functions(&heap, (LsCallTreeOptions){.filter = "\xff"}, "");
    g_autoptr(LsCallTree) tree =
        ls_call_tree_new_for_measure(heap.functions, heap.process, LS_MEASURE_LIVE_BYTES, 1, NULL);
    g_assert_cmpuint(ls_call_tree_total(tree), ==, 4);
}

static void test_rows(void)
{
    g_auto(Heap) heap = new_heap();
    add(&heap, "main@a.c:1 > make@a.c:7", 5);
    add(&heap, "main@a.c:2 > make@a.c:7", 6);
    add(&heap, "main@a.c:3 > +load@a.c:4 > make@a.c:7", 20);
    add(&heap, "main@a.c:8", 1);
    g_autoptr(LsCallTree) tree = make_tree(&heap, (LsCallTreeOptions){0});
    assert_rows(&heap, ls_call_rows_top_down(tree), "(main 32(load 20(make 20), make 11))");
    assert_rows(&heap, ls_call_rows_bottom_up(tree), "(make 31(load 20(main 20), main 11), main 1)");
    assert_rows(&heap, ls_call_rows_large_bottom_up(tree, 1, 9),
                "(make 31(load 20(main 20), main 11), main 1)");
}

static void test_leak_tree(void)
{
    g_auto(Heap) heap = {made_up_sample(LS_PROFILE_MEMORY)};
    const LsProcess *process = g_ptr_array_index(heap.snapshot->processes, 0);
    const LsCheck *check = ls_process_last_check(process);
    g_autoptr(LsCallRow) root = ls_leak_tree_new(functions_of(&heap), process, check, LS_VERDICT_LOST, NULL);
    const GPtrArray *sites = ls_call_row_children(root);
    g_assert_cmpuint(sites->len, ==, 2);
    LsCallRow *parse = g_ptr_array_index(sites, 0), *config = g_ptr_array_index(sites, 1);
    g_assert_cmpstr(parse->frame->function, ==, "parse_header");
    g_assert_cmpuint(parse->total, ==, 1100000);
    g_assert_cmpuint(config->total, ==, 96000);
    g_assert_cmpuint(ls_leak_row_sum(config, check).indirect.blocks, ==, 300);

    g_autoptr(GPtrArray) leaks = ls_leak_row_leaks(g_ptr_array_index(ls_call_row_children(parse), 1), check);
    g_assert_cmpuint(leaks->len, ==, 1);
    g_assert_true(g_ptr_array_index(leaks, 0) == &g_array_index(check->leaks, LsLeak, 1));
}

static void test_empty_blocks_are_leaks_too(void)
{
    g_auto(Heap) heap = new_heap();
    LsStackId stack = add(&heap, "main@a.c:1", 0)->stack;
    const LsCheck *check = made_up_check(heap.process);
    made_up_leak(heap.process, LS_VERDICT_LOST, stack, 0, 1);
    assert_rows(&heap, ls_leak_tree_new(functions_of(&heap), heap.process, check, LS_VERDICT_LOST, NULL),
                "(main 0)");
}

static void add_random_site(Heap *heap, GRand *random)
{
    static const char *const frames[] = {"a@a.c:1",   "a@a.c:2",     "b@b.c:1",    "+b@b.c:2",  "+c@c.c:1",
                                         "+strdup@?", "strdup" LIBC, "qsort" LIBC, "merge" LIBC};
    int first = g_rand_boolean(random) ? 0 : 6; /* or only library frames */
    g_autoptr(GString) stack = g_string_new(g_rand_boolean(random) ? "main@m.c:1" : "... > start" LIBC);
    for (int depth = g_rand_int_range(random, 0, 14); depth > 0; depth--)
        g_string_append_printf(stack, " > %s", frames[g_rand_int_range(random, first, G_N_ELEMENTS(frames))]);
    add(heap, stack->str, g_rand_int_range(random, 1, 1000));
}

static LsFunctionCost add_up_naively(const Heap *heap, guint32 function)
{
    LsFunctionCost cost = {0};
    for (guint i = 0; i < heap->process->buckets->len; i++) {
        const LsBucket *bucket = &g_array_index(heap->process->buckets, LsBucket, i);
        g_autoptr(GPtrArray) frames =
            ls_stack_frames(heap->snapshot->symbols, heap->process->stacks, bucket->stack);
        guint first = ls_blame_find_site(heap->functions->blame, frames), at = first;
        while (at < frames->len &&
               ls_functions_of(heap->functions, g_ptr_array_index(frames, at)) != function)
            at++;
        cost.self += at == first ? bucket->live_bytes : 0;
        cost.total += at < frames->len ? bucket->live_bytes : 0;
    }
    return cost;
}

static void test_against_naive_sums(void)
{
    for (guint seed = 0; seed < 50; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_auto(Heap) heap = new_heap();
        for (guint i = 0; i < 60; i++)
            add_random_site(&heap, random);
        g_autoptr(LsCallTree) tree = make_tree(&heap, (LsCallTreeOptions){.trim = LS_TRIM_TO_SITE});
        g_autoptr(GArray) list = ls_call_tree_list_functions(tree);
        guint64 all = 0;
        for (guint i = 0; i < list->len; i++) {
            const LsFunctionCost *cost = &g_array_index(list, LsFunctionCost, i);
            LsFunctionCost naive = add_up_naively(&heap, cost->function);
            g_assert_cmpuint(cost->self, ==, naive.self);
            g_assert_cmpuint(cost->total, ==, naive.total);
            all += cost->self;
        }
        g_assert_cmpuint(all, ==, heap.process->status.heap.live_bytes);
    }
}

static void test_access_verdicts(void)
{
    g_assert_cmpint(ls_access_judge(&(LsAccess){.accesses = 100, .bytes = 800}, TRUE), ==, LS_USE_HOT);
    g_assert_cmpint(ls_access_judge(&(LsAccess){.accesses = 99, .bytes = 800}, TRUE), ==, LS_USE_COLD);
    g_assert_cmpint(ls_access_judge(&(LsAccess){.accesses = 0, .bytes = 4}, TRUE), ==, LS_USE_UNTOUCHED);
    g_assert_cmpint(ls_access_judge(&(LsAccess){.accesses = 0, .bytes = 800}, FALSE), ==, LS_USE_UNKNOWN);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/call-tree/recursion-counts-once", test_recursion_counts_once);
    g_test_add_func("/call-tree/wrappers-and-libraries", test_wrappers_and_libraries);
    g_test_add_func("/call-tree/filters", test_filters);
    g_test_add_func("/call-tree/rows", test_rows);
    g_test_add_func("/call-tree/leak-tree", test_leak_tree);
    g_test_add_func("/call-tree/empty-blocks-are-leaks-too", test_empty_blocks_are_leaks_too);
    g_test_add_func("/call-tree/against-naive-sums", test_against_naive_sums);
    g_test_add_func("/call-tree/access-verdicts", test_access_verdicts);
    return g_test_run();
}
