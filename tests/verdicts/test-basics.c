/* Exact bytes, blocks, function, file and line for small leaky programs, and the report's counters. */
#include "verdicts.h"

#include "analysis/timeline-bands.h"
#include "snapshot/capture.h"
#include "support/scratch.h"

static void test_c_leaks(gconstpointer name)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program(name)));
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "lost", 448, 4);
    cli_assert_total(run->process, "indirect", 12, 3);
    cli_assert_total(run->process, "reachable", 20, 2);
    cli_assert_leak(run->process, "lost", 400, 1, "grow_buffer", "orders.c", 20);
    cli_assert_leak(run->process, "indirect", 12, 3, "new_order", "orders.c", 12);
    JsonObject *orders = cli_assert_leak(run->process, "lost", 48, 3, "new_order", "orders.c", 11);
    g_assert_cmpint(cli_int(orders, "indirect_bytes"), ==, 12);
    g_assert_cmpstr(cli_string(orders, "stack.1.function"), ==, "main");
    g_assert_cmpint(cli_int(orders, "stack.1.line"), ==, 35);
}

static void test_counters(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("orders")));
    JsonObject *heap = cli_object(run->process, "heap");
    g_assert_cmpint(cli_int(heap, "allocations"), ==, 4 * 3 + 3);
    g_assert_cmpint(cli_int(heap, "frees"), ==, 4 + 2);
    g_assert_cmpint(cli_int(heap, "bytes"), ==, 4 * 1020 + 700);
    g_assert_cmpint(cli_int(heap, "live_blocks"), ==, 9);
    g_assert_cmpint(cli_int(heap, "live_bytes"), ==, 480);
    g_assert_cmpint(cli_int(heap, "peak_bytes"), ==, 1080);

    JsonObject *scratch = cli_search(run->process, "sites", "site.function", "use_scratch");
    g_assert_cmpint(cli_int(scratch, "allocations"), ==, 4);
    g_assert_cmpint(cli_int(scratch, "temporaries"), ==, 4);
    g_assert_cmpint(cli_int(scratch, "live_bytes"), ==, 0);
    g_assert_cmpint(cli_int(scratch, "peak_bytes"), ==, 1000);
    g_assert_cmpint(cli_int(cli_search(run->process, "sites", "site.function", "new_order"), "temporaries"),
                    ==, 0);

    g_assert_cmpint(cli_int(cli_search(run->process, "functions", "function", "new_order"), "self"), ==, 80);
    g_assert_cmpint(cli_int(cli_search(run->process, "functions", "function", "main"), "total"), ==, 480);
}

static void test_reliability(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("in-static-tls"), "held"));
    JsonObject *check = cli_object(run->process, "checks.-1");
    g_assert_cmpint(cli_int(check, "threads_stopped"), ==, 2);
    g_assert_cmpint(cli_int(check, "bytes_scanned"), >, 4096);
    g_assert_cmpint(cli_int(check, "bytes_unreadable"), ==, 0);
    g_assert_cmpuint(cli_length(check, "blind_spots"), ==, 0);
}

static void test_cpp_leaks(gconstpointer name)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program(name)));
    cli_assert_total(run->process, "lost", 56 + 72, 2);
    cli_assert_leak(run->process, "lost", 56, 1, "shop::stock()", "shelf.cpp", 17);
    cli_assert_leak(run->process, "indirect", 100, 1, "shop::stock()", "shelf.cpp", 18);
    cli_assert_leak(run->process, "indirect", 100, 1, "shop::stock()", "shelf.cpp", 19);
    cli_assert_leak(run->process, "lost", 72, 1, "shop::stock()", "shelf.cpp", 21);
}

static void test_rust_leaks(void)
{
    if (!g_file_test(program("forget"), G_FILE_TEST_EXISTS)) {
        g_test_skip("rustc is not installed.");
        return;
    }
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("forget")));
    cli_assert_total(run->process, "lost", 440, 2);
    cli_assert_leak(run->process, "lost", 40, 1, "forget::forget", "forget.rs", 7);
    cli_assert_leak(run->process, "lost", 400, 1, "forget::forget", "forget.rs", 8);
}

static gint64 sum_of(JsonObject *from, const char *array, const char *key, gint64 *largest)
{
    gint64 sum = *largest = 0;
    for (guint i = 0; i < cli_length(from, array); i++) {
        g_autofree char *path = g_strdup_printf("%s.%u.%s", array, i, key);
        sum += cli_int(from, path);
        *largest = MAX(*largest, cli_int(from, path));
    }
    return sum;
}

static void test_peak(void)
{
    const gint64 peak = 100000000;
    gint64 largest;
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("two-peaks")));
    g_assert_cmpint(cli_int(run->process, "heap.peak_bytes"), ==, peak);
    g_assert_cmpint(sum_of(run->process, "sites", "bytes", &largest), ==, 2 * peak);
    g_assert_cmpint(sum_of(run->process, "sites", "peak_bytes", &largest), ==, peak);
    sum_of(run->process, "timeline", "peak_bytes", &largest);
    g_assert_cmpint(largest, ==, peak);
    g_assert_true(g_regex_match_simple("100\\.0.MB at the peak", run->err, 0, 0));

    g_autoptr(CliRun) exported =
        cli_call(ARGS("run", "--format", "massif", "--report", "/dev/stdout", "--", program("two-peaks")));
    cli_assert_contains(exported->out,
                        "mem_heap_B=100000000\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak");
}

static void test_shares_of_a_short_run(void)
{
    const char *path = "run.leakscope";
    g_autoptr(CliRun) run =
        cli_call(ARGS("run", "--no-leak-check", "--output", path, "--", program("many-callers")));
    cli_assert_status(run, 0);
    g_autoptr(LsSnapshot) snapshot = ls_capture_load(path, NULL);

    g_autoptr(LsFunctions) functions = ls_functions_new(snapshot->symbols, NULL);
    const LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    const LsStackBytes *top =
        g_array_index(process->timeline, LsTimelinePoint, process->timeline->len - 1).top;
    g_assert_cmpuint(top[0].bytes, ==, 5000);
    g_assert_cmpstr(ls_share_site(functions, process, &top[0])->function, ==, "descend");
    g_assert_cmpuint(top[1].bytes, ==, 700);
    g_assert_cmpstr(ls_share_site(functions, process, &top[1])->function, ==, "main");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cases("/basics/c", ARGS("orders", "orders-O2"), test_c_leaks);
    add_cases("/basics/cpp", ARGS("shelf", "shelf-O2"), test_cpp_leaks);
    g_test_add_func("/basics/rust", test_rust_leaks);
    g_test_add_func("/basics/counters", test_counters);
    g_test_add_func("/basics/reliability", test_reliability);
    g_test_add_func("/basics/peak", test_peak);
    scratch_add_test("/basics/shares-of-a-short-run", test_shares_of_a_short_run);
    return g_test_run();
}
