/* Tests support/run-cases on this very program, which has other cases while SAMPLE_CASES is set. */
#include "support/scratch.h"

#include <unistd.h>

static void pass(void)
{
}

static void fail_assertion(void)
{
    g_assert_cmpint(getpid(), ==, 0);
}

static void skip(void)
{
    g_test_skip("why");
}

static void leave_quietly(void)
{
    _exit(0);
}

static void test_goes_on_after_failure(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *runner = g_test_build_filename(G_TEST_DIST, "support", "run-cases", NULL);
    /* With that variable, a newer GLib would indent the output as a subtest. */
    g_autofree char *out =
        scratch_spawn(1, ARGS("env", "-u", "G_TEST_ROOT_PROCESS", "SAMPLE_CASES=1", runner, self));
    g_autoptr(GRegex) comment = g_regex_new("^#.*\n", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *results = g_regex_replace_literal(comment, out, -1, 0, "", 0, NULL);
    g_assert_cmpstr(results, ==, "1..5\nok /a\nnot ok /b\nok /c # SKIP why\nnot ok /d\nok /e\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (g_getenv("SAMPLE_CASES")) {
        g_test_add_func("/a", pass);
        g_test_add_func("/b", fail_assertion);
        g_test_add_func("/c", skip);
        g_test_add_func("/d", leave_quietly);
        g_test_add_func("/e", pass);
    } else {
        scratch_add_test("/run-cases/goes-on-after-failure", test_goes_on_after_failure);
    }
    return g_test_run();
}
