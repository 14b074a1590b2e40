/* Chains and retained sizes in a real process, at its exit and while it runs. */
#include "support/cli-run.h"

#include <string.h>

/* `pattern` is matched against "root > function > function xCOUNT", with "ring: " before a cycle. */
static void assert_chain(JsonObject *process, const char *function, const char *pattern)
{
    JsonObject *chain = cli_search(process, "checks.-1.chains", "site.function", function);
    g_assert_nonnull(chain);
    g_autoptr(GString) text = g_string_new(cli_boolean(chain, "cycle") ? "ring: " : "");
    JsonArray *steps = json_object_get_array_member(chain, "held_by");
    for (guint i = 0; i < json_array_get_length(steps); i++) {
        JsonObject *step = json_array_get_object_element(steps, i);
        g_string_append_printf(text, "%s%s", i ? " > " : "", cli_string(step, "name"));
        if (cli_find(step, "count") && cli_int(step, "count") > 1)
            g_string_append_printf(text, " x%" G_GINT64_FORMAT, cli_int(step, "count"));
    }
    if (!g_pattern_match_simple(pattern, text->str))
        g_assert_cmpstr(text->str, ==, pattern);
}

static void assert_retained(JsonObject *process, const char *name, gint64 own, gint64 retained)
{
    JsonObject *node = cli_search(process, "checks.-1.retained", "name", name);
    g_assert_nonnull(node);
    g_assert_cmpint(cli_int(node, "own.bytes"), ==, own);
    g_assert_cmpint(cli_int(node, "retained.bytes"), ==, retained);
}

static void assert_holders(JsonObject *process)
{
    gint64 pid = cli_int(process, "pid");
    g_autofree char *local =
        g_strdup_printf("a local of serve in thread %" G_GINT64_FORMAT " > make_local", pid);
    g_autofree char *own =
        g_strdup_printf("thread-local data of thread %" G_GINT64_FORMAT " > make_thread_local", pid);

    assert_chain(process, "make_entry", "registry > make_table > make_entry");
    assert_chain(process, "make_node", "queue > make_node x100000");
    assert_chain(process, "make_local", local);
    assert_chain(process, "make_worker_local", "a local of work in thread * > make_worker_local");
    assert_chain(process, "make_in_register", "a local of keep_in_register in thread * > make_in_register");
    assert_chain(process, "make_thread_local", own);
    assert_chain(process, "make_mapped", "memory mapped by fill_arena > make_mapped");
    assert_chain(process, "make_ring_node", "ring: make_ring_node x5");

    assert_retained(process, "registry", 0, 5100);
    assert_retained(process, "make_table", 100, 5100);
    assert_retained(process, "make_entry", 5000, 5000);
    assert_retained(process, "make_node", 1600000, 1600000);
}

static void test_at_exit(void)
{
    g_autoptr(CliRun) run =
        cli_run(ARGS("--holders"), ARGS(g_test_get_filename(G_TEST_BUILT, "growth", "holders", NULL)));
    assert_holders(run->process);
}

static void test_while_running(void)
{
    g_autoptr(CliRun) run =
        cli_start(NULL, ARGS(g_test_get_filename(G_TEST_BUILT, "growth", "holders", NULL)));
    cli_wait_for(run, "ready");
    const char *pid = g_strstrip(run->out + strlen("ready"));
    g_autoptr(CliRun) check = cli_call(ARGS("check", "--holders", "--format", "json", pid));
    cli_assert_status(check, 23);
    assert_holders(check->process);
    g_assert_cmpint(cli_int(check->process, "memory.threads_live"), ==, 2);
    cli_finish(run);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/holders/at-exit", test_at_exit);
    g_test_add_func("/holders/while-running", test_while_running);
    return g_test_run();
}
