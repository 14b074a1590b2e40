/* glibc's private memory hides no leak however it is laid out, or else the check says that it is incomplete.
 */
#include "../support/processor.h"
#include "verdicts.h"

static void test_huge_pages(gconstpointer where)
{
    g_autoptr(CliRun) run =
        run_with("GLIBC_TUNABLES=glibc.malloc.hugetlb=2", ARGS(program("in-free-memory"), where));
    assert_verdict(run, FALSE);
}

static void test_free_memory(gconstpointer where)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("in-free-memory"), where));
    assert_verdict(run, FALSE);
}

static void test_all_mapped(void)
{
    g_autoptr(CliRun) run = run_with("GLIBC_TUNABLES=glibc.malloc.mmap_threshold=0",
                                     ARGS(program("in-freed-block"), "freed", "64"));
    assert_verdict(run, FALSE);
}

static void test_ended_thread(gconstpointer role)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("ended-thread"), role));
    assert_verdict(run, g_str_equal(role, "returned"));
}

static void test_unknown_layout(gconstpointer part)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("unknown-layout"), part));
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, g_str_equal(part, "stack") ? "records its threads" : "lays out its heap");
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.lost.blocks"), ==, 0);
}

static gint64 bytes_mapped_by(const CliRun *run, const char *function)
{
    JsonArray *sites = json_object_get_array_member(run->process, "mapping_sites");
    gint64 sum = 0;
    for (guint i = 0; i < json_array_get_length(sites); i++) {
        JsonObject *site = json_array_get_object_element(sites, i);
        if (g_strcmp0(cli_string(site, "stack.0.function"), function) == 0)
            sum += cli_int(site, "live_bytes");
    }
    return sum;
}

static void test_remapped(void)
{
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", program("racing-mremap.so"), NULL);
    g_autoptr(CliRun) run = run_with(preload, ARGS(program("remapped")));
    assert_no_leak(run);
    g_assert_cmpint(bytes_mapped_by(run, "map_again"), ==, 2 * LARGEST_PAGE);
    g_assert_cmpint(bytes_mapped_by(run, "move"), ==, 3 * LARGEST_PAGE);
    g_assert_cmpint(bytes_mapped_by(run, "map_pages"), ==, 5 * LARGEST_PAGE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cases("/glibc/huge-pages", ARGS("main", "thread"), test_huge_pages);
    add_cases("/glibc/free-memory", ARGS("main", "thread", "no-break"), test_free_memory);
    add_cases("/glibc/ended-thread", ARGS("argument", "C11-argument", "detached", "returned"),
              test_ended_thread);
    add_cases("/glibc/unknown-layout", ARGS("chunks", "arena", "stack"), test_unknown_layout);
    g_test_add_func("/glibc/all-mapped", test_all_mapped);
    g_test_add_func("/glibc/remapped", test_remapped);
    return g_test_run();
}
