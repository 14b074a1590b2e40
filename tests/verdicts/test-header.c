/* Each call of leakscope.h, in each way that a program may be built, and LeakSanitizer's like them. */
#include "verdicts.h"

static CliRun *run_call(const char *build, const char *call)
{
    return cli_run(NULL, ARGS(program(build), call));
}

static void test_check_now(gconstpointer build)
{
    g_autoptr(CliRun) run = run_call(build, "check");
    g_assert_cmpstr(run->out, ==, "0 1\n");
    g_assert_cmpuint(cli_length(run->process, "checks"), ==, 3);
    g_assert_cmpstr(cli_string(run->process, "checks.1.trigger"), ==, "program");
    g_assert_cmpint(cli_int(run->process, "checks.1.totals.lost.bytes"), ==, BLOCK_SIZE);
}

static void test_ignore_block(gconstpointer build)
{
    g_autoptr(CliRun) run = run_call(build, "ignore");
    cli_assert_total(run->process, "lost", BLOCK_SIZE, 1);
    cli_assert_total(run->process, "suppressed", 120, 2);
}

static void test_roots(gconstpointer build)
{
    g_autoptr(CliRun) run = run_call(build, "roots");
    cli_assert_total(run->process, "lost", 16, 1);
    cli_assert_total(run->process, "indirect", BLOCK_SIZE, 1);
}

static void test_pause(gconstpointer build)
{
    g_autoptr(CliRun) run = run_call(build, "pause");
    cli_assert_total(run->process, "lost", 2 * BLOCK_SIZE, 2);
    cli_assert_total(run->process, "suppressed", 120, 2);
}

static void test_print_stack(gconstpointer build)
{
    g_autoptr(CliRun) run = run_call(build, "print");
    const char *pattern = "#0 print_stack\\S* \\S*requests.c:\\d+\n +#1 main \\S*requests.c:\\d+\n";
    if (!g_regex_match_simple(pattern, run->err, 0, 0))
        g_test_fail_printf("The stack is not in:\n%s", run->err);
}

static void test_pool(gconstpointer build)
{
    const char *const *pools = ARGS("allocated-pool", "mapped-pool");
    for (const char *const *pool = pools; *pool; pool++) {
        g_autoptr(CliRun) run = run_call(build, *pool);
        cli_assert_total(run->process, "lost", 40, 1);
        cli_assert_total(run->process, "indirect", BLOCK_SIZE, 1);
        g_assert_true(
            g_str_has_prefix(cli_string(run->process, "checks.-1.leaks.0.site.function"), "use_pool"));
    }
}

static void test_alone(gconstpointer build)
{
    const char *const *calls = ARGS("check", "ignore", "roots", "pause", "print", "allocated-pool");
    for (const char *const *call = calls; *call; call++) {
        g_autofree char *out = NULL, *err = NULL;
        int status;
        g_assert_true(g_spawn_sync(NULL, (char **)ARGS(program(build), *call), NULL, G_SPAWN_DEFAULT, NULL,
                                   NULL, &out, &err, &status, NULL));
        g_assert_cmpint(status, ==, 0);
        g_assert_cmpstr(out, ==, call == calls ? "0 0\n" : "");
        g_assert_cmpstr(err, ==, "");
    }
}

static void test_lsan_check(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("lsan-check")));
    g_assert_cmpint(cli_int(run->process, "checks.0.totals.lost.bytes"), ==, BLOCK_SIZE);
    g_assert_cmpuint(cli_length(run->process, "checks"), ==, 1);
    g_assert_cmpstr(cli_string(run->process, "checks.0.trigger"), ==, "program-last");
    g_assert_true(cli_boolean(run->process, "fully_checked"));
    cli_assert_status(run, 23);
}

int main(int argc, char **argv)
{
    const char *const *with_lsan =
        ARGS("requests-lsan", "requests", "requests-cpp", "requests-fixed", "requests-fixed-cpp");
    g_test_init(&argc, &argv, NULL);
    add_cases("/header/check-now", with_lsan, test_check_now);
    add_cases("/header/ignore-block", with_lsan, test_ignore_block);
    add_cases("/header/roots", with_lsan, test_roots);
    add_cases("/header/pause", with_lsan, test_pause);
    add_cases("/header/alone", with_lsan, test_alone);
    add_cases("/header/print-stack", with_lsan + 1, test_print_stack);
    add_cases("/header/pool", with_lsan + 1, test_pool);
    g_test_add_func("/header/lsan-check", test_lsan_check);
    return g_test_run();
}
