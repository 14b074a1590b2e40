/* The programs measure their work by their own CPU clocks, so these counts do not depend on the machine's
 * load. */
#include "support/scratch.h"

static CliRun *profile(const char *kind, const char *rate, const char *program)
{
    CliRun *run = cli_run(ARGS("--profile", kind, "--rate", rate), ARGS(program));
    cli_assert_status(run, 0);
    return run;
}

static gint64 samples_in(JsonObject *process, const char *function)
{
    JsonObject *found = cli_search(process, "functions", "function", function);
    return found ? cli_int(found, "total") : 0;
}

/* A sample can stand for a kernel tick of 10 ms that began in another function. */
static void assert_about(gint64 samples, gint64 expected)
{
    g_assert_cmpint(samples, >=, expected * 3 / 4);
    g_assert_cmpint(samples, <=, expected * 3 / 2);
}

static void test_cycles_follow_cpu_time(void)
{
    g_autoptr(CliRun) run = profile("cycles", "1k", PROGRAMS "split");
    assert_about(cli_int(run->process, "samples"), 800);
    assert_about(samples_in(run->process, "three_parts"), 600);
    assert_about(samples_in(run->process, "one_part"), 200);
    g_assert_cmpint(samples_in(run->process, "asleep"), <, 50);
    g_assert_cmpint(cli_int(run->process, "heap.allocations"), ==, 0);
    cli_assert_contains(run->err, "samples of CPU time, at 1000 a second");
}

static void test_stripped_functions_add_up(void)
{
    g_autoptr(CliRun) run = profile("cycles", "1k", PROGRAMS "split-stripped");
    JsonArray *functions = json_object_get_array_member(run->process, "functions");
    gint64 most = 0;
    for (guint i = 0; i < json_array_get_length(functions); i++) {
        JsonObject *function = json_array_get_object_element(functions, i);
        if (g_str_has_prefix(cli_string(function, "function"), "split-stripped+0x"))
            most = MAX(most, cli_int(function, "self"));
    }
    assert_about(most, 600);
}

static void test_rate(void)
{
    g_autoptr(CliRun) slow = profile("cycles", "50", PROGRAMS "split");
    assert_about(cli_int(slow->process, "samples"), 40);
    g_autoptr(CliRun) fast = profile("cycles", "20k", PROGRAMS "split");
    assert_about(cli_int(fast->process, "samples"), 16000);
}

static void test_time_includes_sleeps(void)
{
    g_autoptr(CliRun) run = profile("time", "1k", PROGRAMS "split");
    g_assert_cmpint(samples_in(run->process, "three_parts"), >=, 450);
    g_assert_cmpint(samples_in(run->process, "asleep"), >=, 100);
    double seconds = cli_double(run->process, "end_time") - cli_double(run->process, "start_time");
    g_assert_cmpfloat(cli_double(run->process, "samples"), <=, 1100 * seconds);
}

static void test_every_thread(void)
{
    g_autoptr(CliRun) run = profile("cycles", "1k", PROGRAMS "threads");
    for (const char *const *name =
             ARGS("in_libcs_thread", "in_posix_thread", "in_c11_thread", "after_threads");
         *name; name++)
        assert_about(samples_in(run->process, *name), 100);
    g_assert_cmpint(samples_in(run->process, "in_child"), ==, 0);
    assert_about(samples_in(cli_object(run->json, "processes.1"), "in_child"), 100);
}

static void test_program_is_undisturbed(gconstpointer kind)
{
    g_autoptr(CliRun) run = profile(kind, "20k", PROGRAMS "undisturbed");
    g_assert_cmpint(samples_in(run->process, "wait_for_any_signal"), >, 0);
}

static void test_signal_lands_anywhere(gconstpointer kind)
{
    g_autoptr(CliRun) run = profile(kind, "20k", PROGRAMS "anywhere");
    g_assert_cmpint(samples_in(run->process, "in_libc"), >=, 3000);
    g_assert_cmpint(samples_in(run->process, "on_full_stack"), >=, 1000);
    g_assert_cmpint(samples_in(run->process, "afterwards"), >=, 1000);
    g_assert_cmpuint(cli_length(run->json, "processes"), ==, 21);
}

static void test_real_program(void)
{
    const char *query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000000) "
                        "SELECT max(printf('%d', i)) FROM n";
    g_autoptr(CliRun) run = cli_run(ARGS("--profile", "cycles"), ARGS("sqlite3", ":memory:", query));
    cli_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "999999\n");
    /* Its own functions have no names where the library is linked in, but the stacks lead through them. */
    gint64 whole_stacks = samples_in(run->process, "__libc_start_call_main");
    g_assert_cmpint(whole_stacks, >, cli_int(run->process, "samples") * 9 / 10);
}

static void test_web_page(void)
{
    const char *program = PROGRAMS "threads";
    g_autoptr(CliRun) run = cli_run(ARGS("--profile", "cycles", "--report", "page.html"), ARGS(program));
    g_autofree char *page = scratch_read("page.html");
    cli_assert_contains(page, "Samples: flame graph");
    g_assert_null(strstr(page, "Timeline"));
}

static void test_bad_choices(void)
{
    g_autoptr(CliRun) mode = cli_call(ARGS("run", "--profile", "speed", "--", "true"));
    cli_assert_status(mode, 125);
    cli_assert_contains(mode->err, "cycles");
    g_autoptr(CliRun) rate = cli_call(ARGS("run", "--profile", "time", "--rate", "0", "--", "true"));
    cli_assert_status(rate, 125);
    cli_assert_contains(rate->err, "20");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/time/cycles-follow-cpu-time", test_cycles_follow_cpu_time);
    g_test_add_func("/time/stripped-functions-add-up", test_stripped_functions_add_up);
    g_test_add_func("/time/rate", test_rate);
    g_test_add_func("/time/includes-sleeps", test_time_includes_sleeps);
    g_test_add_func("/time/every-thread", test_every_thread);
    g_test_add_data_func("/time/undisturbed/cycles", "cycles", test_program_is_undisturbed);
    g_test_add_data_func("/time/undisturbed/time", "time", test_program_is_undisturbed);
    g_test_add_data_func("/time/anywhere/cycles", "cycles", test_signal_lands_anywhere);
    g_test_add_data_func("/time/anywhere/time", "time", test_signal_lands_anywhere);
    g_test_add_func("/time/real-program", test_real_program);
    scratch_add_test("/time/web-page", test_web_page);
    g_test_add_func("/time/bad-choices", test_bad_choices);
    return g_test_run();
}
