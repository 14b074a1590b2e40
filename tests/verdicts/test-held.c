/* No false leak: each root and each idiom, with the pointer held and with it dropped. */
#include "verdicts.h"

#include "support/scratch.h"

static void assert_both_ways(const char *name, const char *argument)
{
    for (gboolean held = FALSE; held <= TRUE; held++) {
        g_autoptr(CliRun) run = cli_run(NULL, ARGS(program(name), held_or_dropped(held), argument));
        assert_verdict(run, held);
    }
}

/* The case is a program's name, and perhaps a slash and its argument. */
static void test_root(gconstpointer words)
{
    g_auto(GStrv) parts = g_strsplit(words, "/", 2);
    assert_both_ways(parts[0], parts[1]);
}

static void test_dynamic_tls(void)
{
    assert_both_ways("in-dynamic-tls", program("plugin.so"));
}

typedef struct {
    const char *name;
    gint64 bytes;
} Idiom;

static void test_idiom(gconstpointer data)
{
    const Idiom *idiom = data;
    g_autoptr(CliRun) held = cli_run(NULL, ARGS(program("idioms"), "held", idiom->name));
    assert_no_leak(held);
    g_autoptr(CliRun) dropped = cli_run(NULL, ARGS(program("idioms"), "dropped", idiom->name));
    cli_assert_total(dropped->process, "lost", idiom->bytes, 1);
}

static void test_interior_pointer(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("idioms"), "held", "interior"));
    cli_assert_leak(run->process, "possible", BLOCK_SIZE, 1, "make_block()", NULL, 0);
    cli_assert_total(run->process, "lost", 0, 0);
    cli_assert_status(run, 0);
}

static void test_disguised(gconstpointer kind)
{
    g_autoptr(CliRun) held = cli_run(NULL, ARGS(program("disguised"), "held", kind));
    cli_assert_total(held->process, "possible", BLOCK_SIZE, 1);
    cli_assert_total(held->process, "lost", 0, 0);
    cli_assert_status(held, 0);
    g_autoptr(CliRun) dropped = cli_run(NULL, ARGS(program("disguised"), "dropped", kind));
    assert_verdict(dropped, FALSE);
}

static void test_end_left_by_loop(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("disguised"), "dropped", "loop"));
    assert_verdict(run, FALSE);
}

static void test_io_uring(void)
{
    g_autoptr(CliRun) held = cli_run(NULL, ARGS(program("in-io-uring"), "held"));
    if (held->status == 77) {
        g_test_skip("io_uring is not allowed here.");
        return;
    }
    g_assert_cmpint(cli_int(held->process, "checks.0.totals.possible.bytes"), ==, BLOCK_SIZE);
    g_assert_cmpint(cli_int(held->process, "checks.0.totals.lost.bytes"), ==, 0);
    cli_assert_contains(cli_string(held->process, "checks.0.blind_spots.0"), "io_uring");
    cli_assert_status(held, 125);
    g_autoptr(CliRun) dropped = cli_run(NULL, ARGS(program("in-io-uring"), "dropped"));
    assert_verdict(dropped, FALSE);
    g_autoptr(CliRun) repeated = cli_run(NULL, ARGS(program("in-io-uring"), "repeated"));
    cli_assert_status(repeated, 23);
}

/* Dropped, the whole structure is one group. */
static void assert_container(const char *name, const char *kind)
{
    g_autoptr(CliRun) held = cli_run(NULL, ARGS(program(name), "held", kind));
    assert_no_leak(held);
    g_autoptr(CliRun) dropped = cli_run(NULL, ARGS(program(name), "dropped", kind));
    g_assert_cmpint(cli_int(dropped->process, "checks.-1.totals.lost.blocks"), ==, 1);
    cli_assert_total(dropped->process, "possible", 0, 0);
}

static void test_container(gconstpointer kind)
{
    assert_container("containers", kind);
}

static void test_hash_maps(void)
{
    if (g_file_test(program("hash-maps"), G_FILE_TEST_EXISTS))
        assert_container("hash-maps", NULL);
    else
        g_test_skip("rustc is not installed.");
}

static void test_python_objects(void)
{
    g_autoptr(CliRun) run = run_with(
        "PYTHONMALLOC=malloc",
        ARGS("/usr/bin/python3", "-c", "import os; kept = [(i, str(i)) for i in range(1000)]; os._exit(0)"));
    cli_assert_total(run->process, "possible", 0, 0);
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.reachable.blocks"), >, 2000);
}

static void test_inherited_block(gconstpointer grandchild)
{
    for (gboolean held = FALSE; held <= TRUE; held++) {
        g_autoptr(CliRun) run =
            cli_run(NULL, ARGS(program("in-inherited-block"), held_or_dropped(held), grandchild));
        assert_only_leak(run, 1000, 1, "lose_in_parent");
        JsonObject *child = cli_object(run->json, "processes.1");
        cli_assert_total(child, "lost", held ? 0 : BLOCK_SIZE, !held);
        cli_assert_total(child, "possible", 0, 0);
    }
}

static void test_gobject(void)
{
    g_autoptr(CliRun) held =
        cli_run(ARGS("--no-default-suppressions"), ARGS(program("gobject-private"), "held"));
    cli_assert_total(held->process, "possible", 0, 0);
    g_assert_null(cli_search(held->process, "checks.-1.leaks", "site.function", "make_block"));
    g_autoptr(CliRun) dropped = cli_run(NULL, ARGS(program("gobject-private"), "dropped"));
    assert_verdict(dropped, FALSE);
}

static const char *const roots[] = {
    "as-signal-stack",
    "beyond-guard-page",
    "freed-late",
    "in-epoll",
    "in-fiber/allocated",
    "in-fiber/mapped",
    "in-fiber/nested",
    "in-global",
    "in-key",
    "in-mmap",
    "in-paged-out/anonymous",
    "in-protected-block",
    "in-sbrk",
    "in-shared-memory",
    "in-signal-stack/allocated",
    "in-signal-stack/nested",
    "in-signal-stack/none",
    "in-spare-bytes",
    "in-static-tls",
    "in-thread-result",
    "in-timer",
    "in-truncated-file",
    "under-fiber/setcontext",
    "under-fiber/swapcontext",
};

static const Idiom idioms[] = {
    {"cookie", 48},  {"no-elements", 8}, {"wide-cookie", 192}, {"second-base", 24},
    {"length", 109}, {"padded", 144},    {"empty", 0},         {"tagged", BLOCK_SIZE},
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(roots); i++)
        add_case("/held/root", roots[i], roots[i], test_root);
    scratch_add_data_test("/held/root/in-paged-out/file", test_root, "in-paged-out/file");
    g_test_add_func("/held/root/in-dynamic-tls", test_dynamic_tls);
    for (gsize i = 0; i < G_N_ELEMENTS(idioms); i++)
        add_case("/held/idiom", idioms[i].name, &idioms[i], test_idiom);
    g_test_add_func("/held/idiom/gobject", test_gobject);
    add_cases("/held/container", ARGS("doubly-linked", "singly-linked", "lone-node", "exception", "caught"),
              test_container);
    g_test_add_func("/held/container/hash-maps", test_hash_maps);
    g_test_add_func("/held/container/python-objects", test_python_objects);
    add_cases("/held/disguised", ARGS("unaligned", "tagged", "past-the-end"), test_disguised);
    g_test_add_func("/held/disguised/end-left-by-loop", test_end_left_by_loop);
    g_test_add_func("/held/io-uring", test_io_uring);
    g_test_add_func("/held/interior-pointer", test_interior_pointer);
    add_cases("/held/inherited", ARGS("none", "fork", "_Fork"), test_inherited_block);
    return g_test_run();
}
