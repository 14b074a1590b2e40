/* One program for each cause of growth, which must get the right sentence and site. */
#include "support/cli-run.h"

#define MIB ((gint64)1 << 20)

static CliRun *run_program(const char *name, const char *argument)
{
    return cli_run(NULL, ARGS(g_test_get_filename(G_TEST_BUILT, "growth", name, NULL), argument));
}

static void assert_diagnosis(const CliRun *run, const char *key, const char *words, const char *site)
{
    const char *sentence = cli_string(run->json, "summary");
    cli_assert_contains(sentence, words);
    cli_assert_contains(sentence, site);
    g_assert_cmpstr(cli_string(run->json, "diagnosis"), ==, key);
    g_assert_true(g_str_has_prefix(run->err, sentence));
}

static gint64 resident_part(const CliRun *run, const char *part)
{
    return cli_int(cli_object(run->process, "memory.resident"), part);
}

static void test_lost(void)
{
    g_autoptr(CliRun) run = run_program("holders", NULL);
    cli_assert_status(run, 23);
    assert_diagnosis(run, "lost", "Memory was lost", "make_ring_node (holders.c:");
    g_assert_cmpuint(cli_length(run->process, "checks.-1.chains"), ==, 0);
}

/* The cache is larger than the list, and changes its size at every check. */
static void assert_only_sessions_grow(const CliRun *run, gint64 sessions)
{
    cli_assert_status(run, 0);
    assert_diagnosis(run, "growing", "held and growing", "open_session (growing.c:");
    g_assert_cmpuint(cli_length(run->process, "growth"), ==, 1);
    g_assert_cmpint(cli_int(run->process, "growth.0.bytes"), ==, 1000 * sessions);
    g_assert_cmpint(cli_int(run->process, "growth.0.blocks"), ==, sessions);
    g_assert_cmpstr(cli_string(run->process, "growth.0.held_by.0.name"), ==, "sessions");
    g_assert_cmpint(cli_int(run->process, "growth.0.held_by.1.count"), ==, sessions);
}

static void test_held_and_growing(void)
{
    g_autoptr(CliRun) run = run_program("growing", NULL);
    assert_only_sessions_grow(run, 800);
}

static void test_growing_and_freed_before_exit(void)
{
    g_autoptr(CliRun) run = run_program("growing", "tidy");
    assert_only_sessions_grow(run, 700);
}

static void test_kept_by_allocator(void)
{
    g_autoptr(CliRun) run = run_program("fragmented", NULL);
    cli_assert_status(run, 0);
    assert_diagnosis(run, "allocator", "kept by the allocator", "read_message (fragmented.c:");
    g_assert_cmpint(resident_part(run, "live_heap"), ==, 600000);
    g_assert_cmpint(resident_part(run, "allocator"), >, 50 * MIB);
}

static void test_outside_the_heap(void)
{
    g_autoptr(CliRun) run = run_program("mapped", NULL);
    cli_assert_status(run, 0);
    assert_diagnosis(run, "outside-heap", "outside the heap", "add_arena (mapped.c:");
    JsonArray *sites = json_object_get_array_member(run->process, "mapping_sites");
    gint64 mapped = 0;
    for (guint i = 0; i < json_array_get_length(sites); i++)
        mapped += cli_int(json_array_get_object_element(sites, i), "live_bytes");
    g_assert_cmpint(mapped, ==, 64 * MIB);
    g_assert_cmpint(ABS(resident_part(run, "mappings") - 64 * MIB), <, MIB);
    g_assert_cmpint(ABS(resident_part(run, "live_heap") - 8 * MIB), <, MIB);
}

static void test_static_data(void)
{
    g_autoptr(CliRun) run = run_program("static-table", NULL);
    assert_diagnosis(run, "outside-heap", "outside the heap", "static data");
    g_assert_cmpint(ABS(resident_part(run, "mappings") - 32 * MIB), <, MIB);
}

static void test_thread_stacks(void)
{
    g_autoptr(CliRun) run = run_program("threads", NULL);
    assert_diagnosis(run, "outside-heap", "in stacks", "after 41 threads");
    g_assert_cmpint(ABS(resident_part(run, "stacks") - 40 * MIB), <, 2 * MIB);
    g_assert_cmpint(cli_int(run->process, "memory.threads_live"), ==, 41);
}

static void test_clean(void)
{
    g_autoptr(CliRun) run = run_program("server", NULL);
    assert_diagnosis(run, "no-leaks", "No leaks", "examined");
}

/* The helper holds freed blocks back for a while, and then leaves them all to the allocator at once. */
static void test_clean_after_churn(void)
{
    g_autoptr(CliRun) run = run_program("churning", NULL);
    assert_diagnosis(run, "no-leaks", "No leaks", "examined");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/causes/lost", test_lost);
    g_test_add_func("/causes/held-and-growing", test_held_and_growing);
    g_test_add_func("/causes/growing-and-freed-before-exit", test_growing_and_freed_before_exit);
    g_test_add_func("/causes/kept-by-allocator", test_kept_by_allocator);
    g_test_add_func("/causes/outside-the-heap", test_outside_the_heap);
    g_test_add_func("/causes/static-data", test_static_data);
    g_test_add_func("/causes/thread-stacks", test_thread_stacks);
    g_test_add_func("/causes/clean", test_clean);
    g_test_add_func("/causes/clean-after-churn", test_clean_after_churn);
    return g_test_run();
}
