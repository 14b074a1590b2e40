/* No missed leak: stale pointers hide nothing, and each block is counted once. */
#include "verdicts.h"

/* The case is a program's name and its arguments, between slashes. */
static CliRun *run_case(const char *words)
{
    g_auto(GStrv) parts = g_strsplit(words, "/", -1);
    g_autofree char *name = parts[0];
    parts[0] = g_strdup(program(name));
    return cli_run(NULL, (const char *const *)parts);
}

static void test_stale_pointer(gconstpointer words)
{
    g_autoptr(CliRun) run = run_case(words);
    assert_verdict(run, FALSE);
}

/* Meson sets this for every test, and new blocks are then not zeroed. */
static void test_perturbed(void)
{
    g_autoptr(CliRun) stale =
        run_with("MALLOC_PERTURB_=165", ARGS(program("in-freed-block"), "regrown", "64"));
    assert_verdict(stale, FALSE);
    g_autoptr(CliRun) padded =
        run_with("MALLOC_PERTURB_=165", ARGS(program("idioms"), "held", "wide-cookie"));
    assert_no_leak(padded);
}

static void test_before_top_chunk(void)
{
    const char *const *sizes = ARGS("17", "24", "40", "1000", "5000");
    for (const char *const *size = sizes; *size; size++) {
        for (int in_thread = 0; in_thread < 2; in_thread++) {
            g_autoptr(CliRun) run =
                cli_run(NULL, ARGS(program("before-top-chunk"), *size, in_thread ? "thread" : NULL));
            assert_only_leak(run, g_ascii_strtoll(*size, NULL, 10), 1, "lose");
        }
    }
}

static void test_over_last_remainder(void)
{
    g_autoptr(CliRun) run = run_case("over-last-remainder");
    assert_only_leak(run, 5000, 1, "lose");
}

static void test_lost_in_child(void)
{
    g_autoptr(CliRun) run = run_case("lost-in-child");
    cli_assert_clean(run->process);
    cli_assert_total(cli_object(run->json, "processes.1"), "lost", 40 + 3 * (24 + 8008), 7);
}

static void test_dangling(gconstpointer arguments)
{
    g_autofree char *words = g_strconcat("dangling/", arguments, NULL);
    g_autoptr(CliRun) run = run_case(words);
    assert_only_leak(run, 100 * g_ascii_strtoll(arguments, NULL, 10), 100, "lose");
}

/* One block in 32 is held back there. */
static void test_dangling_from_busy_place(void)
{
    g_autoptr(CliRun) early = run_case("dangling-busy/0");
    assert_only_leak(early, 10000 * 48, 10000, "lose");
    g_autoptr(CliRun) late = run_case("dangling-busy/30000");
    gint64 n_found = cli_int(late->process, "checks.-1.totals.lost.blocks");
    g_assert_cmpint(n_found, >=, 200);
    assert_only_leak(late, n_found * 48, n_found, "lose");
}

static void assert_shape(const char *shape, gint64 head_bytes, gint64 indirect_bytes, gint64 indirect_blocks)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("shapes"), shape));
    cli_assert_total(run->process, "lost", head_bytes, 1);
    cli_assert_total(run->process, "indirect", indirect_bytes, indirect_blocks);
    g_assert_cmpint(cli_int(run->process, "checks.-1.leaks.0.indirect_bytes"), ==, indirect_bytes);
}

static void test_shapes(void)
{
    assert_shape("ring", 16, 2 * 16 + BLOCK_SIZE, 3);
    assert_shape("self", 16, 0, 0);
    assert_shape("list", 16, 16 * 999999, 999999);
    assert_shape("mapped", 1 << 20, 16, 1);
}

static void test_glib_calls(void)
{
    g_autoptr(CliRun) run = run_case("glib-calls");
    assert_only_leak(run, 48 + 5 + 400, 3, "main");
}

static void test_deep_binding(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("deep-binding"), program("plugin.so")));
    assert_verdict(run, FALSE);
    g_assert_cmpint(cli_int(run->process, "heap.unknown_frees"), ==, 0);
}

static void test_trading_threads(void)
{
    g_autoptr(CliRun) run = run_case("trading-threads");
    char *rest;
    gint64 bytes = g_ascii_strtoll(run->out, &rest, 10);
    assert_only_leak(run, bytes, g_ascii_strtoll(rest, NULL, 10), "trade");
    g_assert_cmpint(cli_int(run->process, "heap.unknown_frees"), ==, 0);
}

static const char *const stale_pointers[] = {
    "in-dead-frames/exit",
    "in-dead-frames/return",
    "in-dead-frames-O2/exit",
    "in-freed-block/freed/64",
    "in-freed-block/freed/64/thread",
    "in-freed-block/freed/100000",
    "in-freed-block/freed/500000",
    "in-freed-block/moved/64",
    "in-freed-block/moved/5000/thread",
    "in-freed-block/recycled/64",
    "in-freed-block/recycled/5000/thread",
    "in-freed-block/recycled/100000",
    "in-freed-block/regrown/64",
    "in-held-block",
    "on-joined-stack/C11",
    "on-joined-stack/detached",
    "on-joined-stack/joined",
    NULL,
};

static const char *const dangling_pointers[] = {
    "48/0/0/free",         "48/0/100/free",
    "48/0/300000/at-once", "48/30000/0/free",
    "5000/0/100/free",     "100000/0/0/free",
    "150000/0/0/free",     "48/0/0/realloc",
    "5000/0/10/realloc",   "48/30000/100/free",
    "48/30000/1000/free",  "48/30000/0/realloc",
    "100000/30000/0/free", NULL,
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cases("/lost/stale", stale_pointers, test_stale_pointer);
    add_cases("/lost/dangling", dangling_pointers, test_dangling);
    g_test_add_func("/lost/dangling-from-busy-place", test_dangling_from_busy_place);
    g_test_add_func("/lost/before-top-chunk", test_before_top_chunk);
    g_test_add_func("/lost/in-child", test_lost_in_child);
    g_test_add_func("/lost/perturbed", test_perturbed);
    g_test_add_func("/lost/shapes", test_shapes);
    g_test_add_func("/lost/glib-calls", test_glib_calls);
    g_test_add_func("/lost/deep-binding", test_deep_binding);
    g_test_add_func("/lost/over-last-remainder", test_over_last_remainder);
    g_test_add_func("/lost/trading-threads", test_trading_threads);
    return g_test_run();
}
