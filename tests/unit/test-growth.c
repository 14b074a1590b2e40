#include "analysis/growth.h"
#include "graph/marker.h"
#include "support/made-up-heap.h"

enum { STEADY_STACK = 2, STACK = 3, LOST_STACK = 4 };

typedef struct {
    LsGrowthTracker *tracker;
    LsCheck *check;
    GArray *list;
    guint n_checks;
} Run;

static void start_run(Run *run, gconstpointer data)
{
    run->tracker = ls_growth_tracker_new();
}

static void end_run(Run *run, gconstpointer data)
{
    g_clear_pointer(&run->tracker, ls_growth_tracker_free);
    g_clear_pointer(&run->check, ls_check_unref);
    g_clear_pointer(&run->list, g_array_unref);
}

/* Checks, two seconds after the last time, a heap with `bytes` from STACK. Returns whether that is listed. */
static gboolean check_with(Run *run, guint64 bytes, LsTrigger trigger)
{
    MadeUpHeap *heap = made_up_heap();
    made_up_root(heap, LS_HOLDER_GLOBAL, 's', made_up_block(heap, STEADY_STACK, 5000));
    made_up_block(heap, LOST_STACK, (guint64)1000 * run->n_checks);
    if (bytes > 0)
        made_up_root(heap, LS_HOLDER_GLOBAL, 'g', made_up_block(heap, STACK, bytes));
    g_autoptr(LsGraph) graph = made_up_graph(heap);

    g_clear_pointer(&run->check, ls_check_unref);
    run->check = ls_check_new();
    run->check->trigger = trigger;
    g_autofree guint8 *verdicts = ls_mark_and_sweep(graph, NULL, NULL, NULL, run->check);
    ls_growth_tracker_add_check(run->tracker, 2.0 * run->n_checks, run->n_checks, graph, verdicts);
    run->n_checks++;
    if (ls_growth_tracker_has_growth(run->tracker)) {
        ls_find_holders(graph, verdicts, made_up_root_name, NULL, run->check);
        ls_growth_tracker_keep_holders(run->tracker, run->check);
    }

    g_clear_pointer(&run->list, g_array_unref);
    run->list = ls_growth_tracker_list(run->tracker, run->check);
    g_assert_cmpuint(run->list->len, <=, 1);
    return run->list->len > 0;
}

static gboolean listed_with(Run *run, guint64 bytes)
{
    return check_with(run, bytes, LS_TRIGGER_SCHEDULE);
}

static void assert_growth(const Run *run, guint64 gain, double rate)
{
    const LsGrowth *growth = &g_array_index(run->list, LsGrowth, 0);
    g_assert_cmpuint(growth->stack, ==, STACK);
    g_assert_cmpuint(growth->gain.bytes, ==, gain);
    g_assert_cmpfloat_with_epsilon(growth->bytes_per_second, rate, 1e-6);
    g_assert_cmpuint(growth->held_by->len, ==, 2);
    g_assert_cmpstr(g_array_index(growth->held_by, LsHolder, 0).name, ==, "g");
}

static void test_steady_rise(Run *run, gconstpointer data)
{
    for (guint64 i = 0; i < 5000; i++)
        g_assert_cmpint(listed_with(run, 100 + 1000 * i), ==, i >= 2);
    assert_growth(run, 4999000, 500);

    const GArray *history = g_array_index(run->list, LsGrowth, 0).history;
    g_assert_cmpuint(history->len, ==, LS_MAX_GROWTH_POINTS);
    for (guint i = 1; i < history->len; i++)
        g_assert_cmpfloat(g_array_index(history, LsGrowthPoint, i).time -
                              g_array_index(history, LsGrowthPoint, i - 1).time,
                          <, 1000);
}

static void test_doubling_table(Run *run, gconstpointer data)
{
    for (guint i = 1; i < 600; i++)
        g_assert_true(listed_with(run, (guint64)1024 << g_bit_storage(i)) || i < 8);
}

static void test_churning_cache(Run *run, gconstpointer data)
{
    for (guint seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        guint filling = seed % 10;
        end_run(run, NULL);
        start_run(run, NULL);
        for (guint i = 0; i < filling; i++)
            listed_with(run, (guint64)1000000 * i / filling);
        for (guint i = 0; i < 200; i++)
            g_assert_true(!listed_with(run, 1000000 + g_rand_int_range(random, 0, 20000)) || i < 3);
    }
}

static void test_noisy_rise(Run *run, gconstpointer data)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (guint64 i = 0; i < 500; i++)
        g_assert_true(listed_with(run, 1000 * i + g_rand_int_range(random, 0, 5000)) || i < 30);
}

static void test_slow_rise_after_loading(Run *run, gconstpointer data)
{
    listed_with(run, 0);
    for (guint i = 0; i < 50; i++)
        g_assert_true(listed_with(run, 100000000 + 64 * i) || i < 8);
}

static void test_rest_after_long_climb(Run *run, gconstpointer data)
{
    for (guint64 i = 0; i <= 40; i++)
        listed_with(run, 1000 * i);
    for (guint rest = 1; rest < 20; rest++)
        g_assert_cmpint(listed_with(run, 40000), ==, rest <= 10);
}

static void test_freed_while_running(Run *run, gconstpointer data)
{
    for (guint64 i = 0; i < 6; i++)
        listed_with(run, 1000 * i);
    for (guint i = 0; i < 10; i++)
        g_assert_false(listed_with(run, 0));
    g_assert_false(check_with(run, 0, LS_TRIGGER_EXIT));
}

static void test_freed_before_exit(Run *run, gconstpointer checks_while_freeing)
{
    for (guint64 i = 0; i < 6; i++)
        listed_with(run, 1000 * i);
    for (guint i = 0; i < GPOINTER_TO_UINT(checks_while_freeing); i++)
        listed_with(run, 3000 >> 2 * i);
    g_assert_true(check_with(run, 0, LS_TRIGGER_EXIT));
    assert_growth(run, 5000, 500);
}

static void test_mark(Run *run, gconstpointer data)
{
    for (guint64 i = 0; i < 6; i++)
        listed_with(run, 1000 * i);
    ls_growth_tracker_mark(run->tracker);
    g_assert_false(ls_growth_tracker_has_growth(run->tracker));
    g_assert_true(listed_with(run, 5010));
    assert_growth(run, 10, 5);
    g_assert_true(listed_with(run, 5008));
    assert_growth(run, 8, 2);
    g_assert_false(listed_with(run, 5000));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/growth/steady-rise", Run, NULL, start_run, test_steady_rise, end_run);
    g_test_add("/growth/doubling-table", Run, NULL, start_run, test_doubling_table, end_run);
    g_test_add("/growth/churning-cache", Run, NULL, start_run, test_churning_cache, end_run);
    g_test_add("/growth/noisy-rise", Run, NULL, start_run, test_noisy_rise, end_run);
    g_test_add("/growth/slow-rise-after-loading", Run, NULL, start_run, test_slow_rise_after_loading,
               end_run);
    g_test_add("/growth/rest-after-long-climb", Run, NULL, start_run, test_rest_after_long_climb, end_run);
    g_test_add("/growth/freed-while-running", Run, NULL, start_run, test_freed_while_running, end_run);
    g_test_add("/growth/freed-before-exit", Run, NULL, start_run, test_freed_before_exit, end_run);
    g_test_add("/growth/freed-slowly-before-exit", Run, GUINT_TO_POINTER(2), start_run,
               test_freed_before_exit, end_run);
    g_test_add("/growth/mark", Run, NULL, start_run, test_mark, end_run);
    return g_test_run();
}
