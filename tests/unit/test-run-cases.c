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

/* Its child holds a lock for as long as it lives. */
static void hang(void)
{
    g_free(scratch_shell(0, "flock lock sleep 1000"));
}

/* The results without comments. The runner takes the script for Meson, whose `options` it then reads. */
static char *run_samples(const char *samples, const char *options)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *runner = g_test_build_filename(G_TEST_DIST, "support", "run-cases", NULL);
    /* With that variable, a newer GLib would indent the output as a subtest. */
    scratch_write("meson", "env -u G_TEST_ROOT_PROCESS $1 \"$2\" \"$3\" 2>errors; exit $?");
    g_autofree char *out = scratch_spawn(1, ARGS("sh", "meson", samples, runner, self, options));
    g_autoptr(GRegex) comment = g_regex_new("^#.*\n", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(comment, out, -1, 0, "", 0, NULL);
}

static void test_goes_on_after_failure(void)
{
    g_autofree char *results = run_samples("SAMPLE_CASES=fail", "-t0");
    g_assert_cmpstr(results, ==, "1..5\nok /a\nnot ok /b\nok /c # SKIP why\nnot ok /d\nok /e\n");
}

static void test_goes_on_after_hang(void)
{
    g_autofree char *results =
        run_samples("SAMPLE_CASES=hang LEAKSCOPE_CASE_SECONDS=0.01", "--timeout-multiplier=600");
    g_assert_cmpstr(results, ==, "1..3\nok /a\nnot ok /b\nok /c\n");
    g_autofree char *errors = scratch_read("errors");
    g_assert_nonnull(strstr(errors, "/b was killed after 6 s\n"));
    g_free(scratch_shell(0, "test -e lock && flock --wait 60 lock true"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (g_strcmp0(g_getenv("SAMPLE_CASES"), "hang") == 0) {
        g_test_add_func("/a", pass);
        g_test_add_func("/b", hang);
        g_test_add_func("/c", pass);
    } else if (g_getenv("SAMPLE_CASES")) {
        g_test_add_func("/a", pass);
        g_test_add_func("/b", fail_assertion);
        g_test_add_func("/c", skip);
        g_test_add_func("/d", leave_quietly);
        g_test_add_func("/e", pass);
    } else {
        scratch_add_test("/run-cases/goes-on-after-failure", test_goes_on_after_failure);
        scratch_add_test("/run-cases/goes-on-after-hang", test_goes_on_after_hang);
    }
    return g_test_run();
}
