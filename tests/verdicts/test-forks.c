/* A forked child reports what it has lost itself, inherited or not, and nothing else. */
#include "verdicts.h"

#include "heap/counters.h"

/* As in programs/forks.c. */
enum { N_ENTRIES = 100, ENTRIES_BYTES = N_ENTRIES * 1000, TABLE_BYTES = N_ENTRIES * 8, OLD_LEAK_SIZE = 333 };

static void assert_losses(JsonObject *process, LsAmount lost, LsAmount indirect)
{
    cli_assert_total(process, "lost", lost.bytes, lost.blocks);
    cli_assert_total(process, "indirect", indirect.bytes, indirect.blocks);
    cli_assert_total(process, "possible", 0, 0);
}

/* `worker` is set to the last process. */
static CliRun *run_story(const char *name, const char *action, const char *story, JsonObject **worker)
{
    CliRun *run = cli_run(NULL, ARGS(program(name), action, story));
    assert_only_leak(run, OLD_LEAK_SIZE, 1, "lose_in_parent");
    guint n_processes = g_str_equal(story, "grandchild") ? 3 : 2;
    g_assert_cmpuint(cli_length(run->json, "processes"), ==, n_processes);
    if (n_processes == 3)
        cli_assert_clean(cli_object(run->json, "processes.1"));
    *worker = cli_object(run->json, "processes.-1");
    return run;
}

static void test_story(gconstpointer story)
{
    const LsAmount nothing = {0}, table = {TABLE_BYTES, 1}, entries = {ENTRIES_BYTES, N_ENTRIES};
    JsonObject *worker;
    g_autoptr(CliRun) kept = run_story("forks-O2", "keep", story, &worker);
    assert_losses(worker, nothing, nothing);

    g_autoptr(CliRun) freed = run_story("forks", "free", story, &worker);
    assert_losses(worker, entries, nothing);

    g_autoptr(CliRun) dropped = run_story("forks", "drop", story, &worker);
    assert_losses(worker, table, entries);
    g_assert_cmpstr(cli_string(worker, "checks.-1.leaks.0.site.function"), ==, "make_table");
}

static void test_drop_without_allocating(gconstpointer story)
{
    JsonObject *worker;
    g_autoptr(CliRun) run = run_story("forks", "drop-empty", story, &worker);
    assert_losses(worker, (LsAmount){TABLE_BYTES, 1}, (LsAmount){0});
}

static void test_live_heap(gconstpointer story)
{
    JsonObject *worker;
    g_autoptr(CliRun) run = run_story("forks", "free", story, &worker);
    g_assert_cmpint(cli_int(worker, "heap.live_bytes"), ==, OLD_LEAK_SIZE + ENTRIES_BYTES);
    g_assert_cmpint(cli_int(worker, "heap.peak_bytes"), ==, OLD_LEAK_SIZE + TABLE_BYTES + ENTRIES_BYTES);
    g_assert_cmpint(cli_int(worker, "heap.allocations"), ==, N_ENTRIES);
}

static void test_python(void)
{
    g_autoptr(CliRun) run =
        cli_run(NULL, ARGS("/usr/bin/python3", "-I", "-c", "import os, threading; os.fork() and os.wait()"));
    assert_no_leak(run);
    cli_assert_clean(cli_object(run->json, "processes.1"));
}

static void test_local_of_main(void)
{
    JsonObject *worker;
    g_autoptr(CliRun) run = run_story("forks-O2", "return", "unused-local", &worker);
    assert_losses(worker, (LsAmount){BLOCK_SIZE, 1}, (LsAmount){0});
}

static void test_overwritten_local(gconstpointer name)
{
    JsonObject *worker;
    g_autoptr(CliRun) run = run_story(name, "keep", "overwritten-local", &worker);
    assert_losses(worker, (LsAmount){BLOCK_SIZE, 1}, (LsAmount){0});
}

static void test_missing_page(gconstpointer story)
{
    JsonObject *worker;
    g_autoptr(CliRun) run = run_story("forks", "keep", story, &worker);
    assert_losses(worker, (LsAmount){ENTRIES_BYTES / N_ENTRIES, 1}, (LsAmount){0});
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cases("/forks/story",
              ARGS("fork", "_Fork", "clone", "clone-syscall", "daemon", "orphan", "grandchild",
                   "parent-goes-on", "idle-thread", "busy-thread", "in-thread", "unused-local", "many-locals",
                   "daemon-after-thread", "unjoined-thread"),
              test_story);
    add_cases("/forks/without-allocating", ARGS("fork", "_Fork", "clone-syscall"),
              test_drop_without_allocating);
    add_cases("/forks/live-heap", ARGS("fork", "parent-goes-on", "orphan"), test_live_heap);
    add_cases("/forks/overwritten-local", ARGS("forks", "forks-O2"), test_overwritten_local);
    add_cases("/forks/missing", ARGS("discarded-page", "wiped-page", "unforked-page"), test_missing_page);
    g_test_add_func("/forks/local-of-main", test_local_of_main);
    g_test_add_func("/forks/python", test_python);
    return g_test_run();
}
