/* What `explain` does around the search itself: runs, input, captures, signals, and other clients. */
#include "commands.h"

#include <signal.h>

#define LOST_AT "processes.0.checks.-1.leaks.0.lost_at."

static void assert_dropped_in_lose_more(JsonObject *json)
{
    g_assert_cmpstr(cli_string(json, LOST_AT "how"), ==, "overwritten");
    g_assert_cmpstr(cli_string(json, LOST_AT "holder"), ==, "kept");
    g_assert_cmpstr(cli_string(json, LOST_AT "site.function"), ==, "lose_more");
}

static void test_program(void)
{
    build_orders();
    g_autofree char *err = scratch_shell(23, "$CLI explain -o a.leakscope -- ./orders more 2>&1 </dev/null");
    g_assert_true(g_str_has_prefix(err, "leakscope-cli: The program is run more than once"));
    cli_assert_contains(err, "leakscope-cli: Run 2, to find where 1 leak is lost.\nmore: done");
    cli_assert_contains(err, "kept = NULL;   the pointer was overwritten");
    g_autoptr(CliRun) report = cli_call(ARGS("report", "--format", "json", "a.leakscope"));
    assert_dropped_in_lose_more(report->json);
}

static void test_statuses_are_those_of_run(void)
{
    build_orders();
    assert_prints("$CLI explain -- ./orders grow </dev/null 2>err | wc -l; grep -c 'nothing to explain' err",
                  "1\n1\n");
    g_free(scratch_shell(0, "$CLI explain -- ./orders grow </dev/null 2>&1"));
    g_free(scratch_shell(7, "$CLI explain -- ./orders more fail 2>&1"));
    g_free(scratch_shell(127, "$CLI explain -- 12345 2>&1"));
}

static void test_input_file_is_rewound(void)
{
    build_orders();
    scratch_write("input", "fail\nmore\n");
    g_autofree char *err = scratch_shell(23, "{ read -r skipped; $CLI explain -- ./orders; } <input 2>&1");
    cli_assert_contains(err, "the pointer was overwritten");
}

static void test_piped_input_is_blamed(void)
{
    build_orders();
    g_autofree char *err = scratch_shell(23, "echo more | $CLI explain -- ./orders 2>&1");
    cli_assert_contains(err, "The leak did not happen again");
    cli_assert_contains(err, "redirect it from a file");
}

static void test_from_capture(void)
{
    build_orders();
    g_free(scratch_shell(23, "$CLI run -o a.leakscope -- ./orders more </dev/null 2>&1"));
    g_autoptr(CliRun) run = cli_call(ARGS("explain", "--from", "a.leakscope", "--", "./orders", "more"));
    cli_assert_status(run, 23);
    cli_assert_contains(run->err, "the pointer was overwritten");

    assert_refused(ARGS("explain", "--from", "a.leakscope"), "never taken from a capture");
    assert_refused(ARGS("explain", "--from", "a.leakscope", "--", "echo", "ran"), "is another program");
    assert_refused(ARGS("explain", "--from", "a.leakscope", "--report", "a.leakscope", "./orders"),
                   "would replace");
    g_free(scratch_shell(0, "cc -g -O1 orders.c -o orders"));
    assert_refused(ARGS("explain", "--from", "a.leakscope", "--", "./orders", "more"), "has been rebuilt");
}

static void test_growth_when_nothing_is_lost(void)
{
    build_orders();
    g_autoptr(CliRun) run = cli_start(NULL, ARGS("./orders"));
    const char *pid = g_subprocess_get_identifier(run->cli);
    cli_send(run, "ready\n");
    cli_wait_for(run, "ready: done");
    g_autoptr(CliRun) mark = cli_call(ARGS("mark", pid));
    cli_send(run, "grow\n");
    cli_wait_for(run, "grow: done");
    g_autoptr(CliRun) explained = cli_call(ARGS("explain", "--format", "json", "--for", "0.1", pid));
    cli_assert_status(explained, 0);
    cli_assert_contains(explained->err, "has gained");
    g_assert_cmpstr(cli_string(explained->process, "growth.0.explanation.outcome"), ==, "not-repeated");
    cli_finish(run);
}

static void test_refusals(void)
{
    assert_refused(ARGS("explain"), "Give a program to run, or a process id.");
    assert_refused(ARGS("explain", "--no-leak-check", "--", "true"), "with leak checks");
    assert_refused(ARGS("explain", "--for", "5", "--", "true"), "--for goes with a process id");
    assert_refused(ARGS("explain", "--for", "0", "1"), "more than 0 seconds");
    assert_refused(ARGS("explain", "--output", "a.leakscope", "1"), "--output");
    assert_refused(ARGS("explain", "2147483647"), "There is no such process.");
}

static void test_signal_ends_it(void)
{
    build_orders();
    g_autofree char *err =
        scratch_shell(143, "mkfifo input; $CLI explain -- ./orders more <>input >out 2>err &"
                           "until grep -qs done out; do sleep 0.05; done;"
                           "kill $!; wait $!; status=$?; cat err; exit $status");
    cli_assert_contains(err, "not run again");
    cli_assert_contains(err, "Lost: 72 bytes");
    g_assert_null(strstr(err, "Run 2"));
}

/* A program that has leaked once, and waits for orders. */
static CliRun *start_leaky(void)
{
    build_orders();
    CliRun *run = cli_start(NULL, ARGS("./orders"));
    cli_send(run, "more\n");
    cli_wait_for(run, "more: done");
    return run;
}

static GSubprocess *start_waiting(CliRun *run)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_set_stdout_file_path(launcher, "report");
    GSubprocess *client = g_subprocess_launcher_spawn(launcher, NULL, cli_path(), "explain",
                                                      g_subprocess_get_identifier(run->cli), NULL);
    g_autoptr(GDataInputStream) err = g_data_input_stream_new(g_subprocess_get_stderr_pipe(client));
    g_filter_input_stream_set_close_base_stream(G_FILTER_INPUT_STREAM(err), FALSE);
    g_autofree char *first = g_data_input_stream_read_line(err, NULL, NULL, NULL);
    g_autofree char *second = g_data_input_stream_read_line(err, NULL, NULL, NULL);
    cli_assert_contains(first, "from lose_more");
    cli_assert_contains(second, "Waiting for that to happen again");
    return client;
}

static void assert_reports(GSubprocess *client, const char *words)
{
    g_assert_true(g_subprocess_wait(client, NULL, NULL));
    g_assert_cmpint(g_subprocess_get_exit_status(client), ==, 23);
    g_autofree char *report = scratch_read("report");
    cli_assert_contains(report, words);
}

static void test_process(void)
{
    g_autoptr(CliRun) run = start_leaky();
    g_autoptr(GSubprocess) client = start_waiting(run);
    cli_send(run, "more\n");
    assert_reports(client, "the pointer was overwritten");
    g_autoptr(CliRun) in_vain =
        cli_call(ARGS("explain", "--for", "0.1", g_subprocess_get_identifier(run->cli)));
    cli_assert_contains(in_vain->out, "the pointer was overwritten");
    cli_finish(run);
    cli_assert_contains(run->err, "the pointer was overwritten");
}

static void test_waiting_ends(void)
{
    g_autoptr(CliRun) run = start_leaky();
    const char *pid = g_subprocess_get_identifier(run->cli);
    g_autoptr(GSubprocess) interrupted = start_waiting(run);
    g_autoptr(CliRun) check = cli_call(ARGS("check", pid));
    cli_assert_status(check, 23);
    g_subprocess_send_signal(interrupted, SIGINT);
    assert_reports(interrupted, "did not happen again");

    g_autoptr(GSubprocess) killed = start_waiting(run);
    g_subprocess_force_exit(killed);
    g_assert_true(g_subprocess_wait(killed, NULL, NULL));
    g_autoptr(CliRun) timed = cli_call(ARGS("explain", pid, "--for", "0.1"));
    cli_assert_status(timed, 23);
    cli_assert_contains(timed->out, "did not happen again");

    g_autoptr(GSubprocess) outlasting = start_waiting(run);
    cli_finish(run);
    cli_assert_status(run, 23);
    assert_reports(outlasting, "Lost: 72 bytes");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/explain/program", test_program);
    scratch_add_test("/explain/statuses-are-those-of-run", test_statuses_are_those_of_run);
    scratch_add_test("/explain/input-file-is-rewound", test_input_file_is_rewound);
    scratch_add_test("/explain/piped-input-is-blamed", test_piped_input_is_blamed);
    scratch_add_test("/explain/from-capture", test_from_capture);
    scratch_add_test("/explain/growth-when-nothing-is-lost", test_growth_when_nothing_is_lost);
    scratch_add_test("/explain/refusals", test_refusals);
    scratch_add_test("/explain/signal-ends-it", test_signal_ends_it);
    scratch_add_test("/explain/process", test_process);
    scratch_add_test("/explain/waiting-ends", test_waiting_ends);
    return g_test_run();
}
