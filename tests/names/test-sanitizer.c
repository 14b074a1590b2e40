/* The settings that a program has for LeakSanitizer. */
#include "support/cli-run.h"
#include "support/workshop.h"

#define KNOWN "-DRULES='\"leak:lose_known\\n\"'"

static void build(const char *flags)
{
    workshop_run("mkdir -p bin; gcc -g \"$PROGRAMS/sanitized.c\" -o bin/p %s", flags);
}

/* `env` sets the variable, as a test harness would. */
static CliRun *run_with_options(const char *options, const char *argument)
{
    g_autofree char *setting = g_strconcat("LSAN_OPTIONS=", options, NULL);
    CliRun *run = cli_run(NULL, ARGS("env", setting, "bin/p", argument));
    run->process = cli_object(run->json, "processes.-1");
    return run;
}

static void assert_hides_known(const CliRun *run)
{
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "suppressed", 11, 1);
    cli_assert_total(run->process, "lost", 22, 1);
}

static void test_options(gconstpointer options)
{
    build("");
    workshop_run("echo leak:lose_known | tee my.supp 'my: file' >bin/beside.supp; echo leak:main >all.supp");
    g_autoptr(CliRun) run = run_with_options(options, NULL);
    assert_hides_known(run);
}

static void test_options_in_child(void)
{
    build("");
    scratch_write("my.supp", "leak:lose_known\n");
    g_autoptr(CliRun) run = run_with_options("suppressions=my.supp", "fork");
    g_assert_true(cli_boolean(run->process, "forked"));
    assert_hides_known(run);
}

static void test_missing_file(void)
{
    build("-DRULES='\"leak:lose\"'");
    g_autoptr(CliRun) run = run_with_options("suppressions=missing.supp", NULL);
    cli_assert_status(run, 125);
    cli_assert_contains(cli_string(run->process, "checks.-1.blind_spots.0"), "missing.supp");
}

static void test_compiled_in(gconstpointer flags)
{
    scratch_write("my.supp", "leak:lose_known\n");
    build(flags);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("bin/p"));
    assert_hides_known(run);
}

static void test_both_sources(void)
{
    build(KNOWN);
    scratch_write("my.supp", "leak:lose_other\n");
    g_autoptr(CliRun) run = run_with_options("suppressions=my.supp", NULL);
    cli_assert_status(run, 0);
    cli_assert_total(run->process, "suppressed", 33, 2);
}

static void test_turned_off(void)
{
    build("-DTURNED_OFF=1");
    g_autoptr(CliRun) off = cli_run(NULL, ARGS("bin/p"));
    cli_assert_status(off, 0);
    cli_assert_total(off->process, "suppressed", 33, 2);
    cli_assert_contains(off->err, "__lsan_is_turned_off");

    build("-DTURNED_OFF=0");
    g_autoptr(CliRun) on = cli_run(NULL, ARGS("bin/p"));
    cli_assert_total(on->process, "lost", 33, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/sanitizer/options/plain", test_options, "suppressions=my.supp");
    scratch_add_data_test("/sanitizer/options/last-counts", test_options,
                          "suppressions=all.supp:verbosity=0,suppressions=my.supp print_suppressions=0");
    scratch_add_data_test("/sanitizer/options/quoted", test_options, "suppressions='my: file':exitcode=1");
    scratch_add_data_test("/sanitizer/options/beside-program", test_options, "suppressions=beside.supp");
    scratch_add_test("/sanitizer/options/in-child", test_options_in_child);
    scratch_add_test("/sanitizer/options/missing-file", test_missing_file);
    scratch_add_data_test("/sanitizer/compiled-in/rules", test_compiled_in, KNOWN);
    scratch_add_data_test("/sanitizer/compiled-in/no-pie", test_compiled_in, KNOWN " -no-pie");
    scratch_add_data_test("/sanitizer/compiled-in/exported", test_compiled_in,
                          KNOWN " -Dstatic= -rdynamic -s");
    scratch_add_data_test("/sanitizer/compiled-in/options", test_compiled_in,
                          "-DOPTIONS='\"suppressions=my.supp\"'");
    scratch_add_test("/sanitizer/both-sources", test_both_sources);
    scratch_add_test("/sanitizer/turned-off", test_turned_off);
    return g_test_run();
}
