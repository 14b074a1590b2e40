/* Under low resource limits, a run ends with a report or with the true cause. */
#include "harm.h"

/* Returns the text report, the JSON one, which lists every process, and last the status. */
static char *run_limited(const char *limit, const char *command)
{
    g_autofree char *script =
        g_strdup_printf("(ulimit %s; exec \"$CLI\" run --format json --report /dev/stdout -- '" PROGRAMS_DIR
                        "'/%s) 2>&1 | cat; echo status ${PIPESTATUS[0]}",
                        limit, command);
    return scratch_shell(0, script);
}

static void assert_outcome(const char *limit, const char *command, const char *status, const char *words)
{
    g_autofree char *out = run_limited(limit, command);
    cli_assert_contains(out, words);
    cli_assert_contains(out, status);
}

/* A sanitizer reserves terabytes. */
static gboolean can_limit_memory(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    g_test_skip("A sanitizer needs unlimited address space");
#endif
    return !g_test_failed();
}

static void test_reported(gconstpointer limit)
{
    if (!g_str_has_prefix(limit, "-v") || can_limit_memory())
        assert_outcome(limit, "echo", "status 23\n", "Lost: 77 bytes in 1 block");
}

static void test_refused(void)
{
    assert_outcome("-n 4", "echo", "status 125\n", "ulimit -n");
    assert_outcome("-n 12", "echo", "status 125\n", "ulimit -n");
    assert_outcome("-f 10", "echo", "status 125\n", "File too large");
    assert_outcome("-f 100", "echo", "status 125\n", "File too large");
}

static void test_too_many_children(void)
{
    assert_outcome("-n 64", "family 0 60", "status 23\n", "ulimit -n");
}

static void test_too_many_threads(void)
{
    assert_outcome("-f 10000", "many-threads", "status 125\n", "ulimit -f");
    if (can_limit_memory())
        assert_outcome("-v 600000", "many-threads", "status 125\n", "ulimit -v");
}

/* Memory runs out at another place with each limit. */
static void test_memory_runs_out(void)
{
    for (int megabytes = 4; megabytes <= 32 && can_limit_memory(); megabytes += 2) {
        g_autofree char *limit = g_strdup_printf("-d %d000", megabytes);
        g_autofree char *out = run_limited(limit, "echo");
        if (!g_str_has_suffix(out, "status 23\n")) {
            cli_assert_contains(out, "status 125\n");
            cli_assert_contains(out, "memory");
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/limits/address-space", "-v 180000", test_reported);
    g_test_add_data_func("/limits/stack", "-s 128", test_reported);
    g_test_add_data_func("/limits/descriptors", "-n 40", test_reported);
    g_test_add_data_func("/limits/file-size", "-f 10000", test_reported);
    g_test_add_func("/limits/refused", test_refused);
    g_test_add_func("/limits/too-many-children", test_too_many_children);
    g_test_add_func("/limits/too-many-threads", test_too_many_threads);
    g_test_add_func("/limits/memory-runs-out", test_memory_runs_out);
    return g_test_run();
}
