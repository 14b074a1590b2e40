/* Growth as a script or a test sees it: marks, the rank of findings, and --fail-on. */
#include "support/scratch.h"

static const char *program(const char *name)
{
    return g_test_get_filename(G_TEST_BUILT, "growth", name, NULL);
}

static void assert_status(const char *fail_on, const char *argument, int status)
{
    g_autoptr(CliRun) run =
        cli_run(fail_on ? ARGS("--fail-on", fail_on) : NULL, ARGS(program("repeats"), argument));
    cli_assert_status(run, status);
}

static void test_one_finding_for_each_owner(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("repeats"), "sessions"));
    cli_assert_status(run, 0);
    g_assert_cmpstr(cli_string(run->json, "diagnosis"), ==, "growing");
    g_assert_cmpuint(cli_length(run->process, "growth"), ==, 1);
    JsonObject *finding = cli_object(run->process, "growth.0");
    g_assert_cmpint(cli_int(finding, "owners"), ==, 10);
    g_assert_cmpint(cli_int(finding, "blocks"), ==, 30);
    g_assert_cmpint(cli_int(finding, "bytes"), ==, 10 * (24 + 6 + 200));
    g_assert_cmpint(cli_int(finding, "history.-1.bytes"), ==, 10 * (24 + 6 + 200));
    g_assert_cmpint(cli_int(finding, "site.line"), ==, 19);
    g_assert_cmpint(cli_int(finding, "parts.0.bytes"), ==, 2000);
    g_assert_cmpstr(cli_string(finding, "held_by.0.name"), ==, "sessions");
    g_assert_true(g_regex_match_simple("^Growing: \\+10 .* \\(2.3.kB in all\\), allocated in open_session",
                                       run->err, G_REGEX_MULTILINE, 0));
}

static void test_steady_ranks_above_cache(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("repeats"), "cache", "sessions", "check-each"));
    g_assert_cmpuint(cli_length(run->process, "growth"), ==, 2);
    g_assert_cmpstr(cli_string(run->process, "growth.0.site.function"), ==, "open_session");
    g_assert_cmpstr(cli_string(run->process, "growth.0.pace"), ==, "steady");
    g_assert_cmpstr(cli_string(run->process, "growth.1.site.function"), ==, "fill_cache");
    g_assert_cmpstr(cli_string(run->process, "growth.1.pace"), ==, "once");
    cli_assert_contains(cli_string(run->json, "summary"), "open_session");

    g_autoptr(CliRun) alone =
        cli_run(ARGS("--fail-on", "growth"), ARGS(program("repeats"), "cache", "check-each"));
    cli_assert_status(alone, 0);
    cli_assert_contains(alone->err, "Grew once: +500 ");
}

static void test_fail_on_run(void)
{
    assert_status("growth", "sessions", 23);
    assert_status("growth", "possible", 0);
    assert_status("possible", "possible", 23);
    assert_status("possible", "sessions", 0);
    assert_status("possible, growth", "sessions", 23);
    assert_status("growth,possible", "nothing", 0);
    assert_status(NULL, "possible", 0);
}

static void assert_refused(const char *const *arguments, const char *words)
{
    g_autoptr(CliRun) run = cli_call(arguments);
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, words);
}

static void test_refusals(void)
{
    assert_refused(ARGS("run", "--fail-on", "growth,lots", "true"), "lots");
    assert_refused(ARGS("run", "--fail-on", "", "true"), "Choose growth");
    assert_refused(ARGS("run", "--fail-on", "growth", "--no-leak-check", "true"), "needs leak checks");
    assert_refused(ARGS("mark"), "Give one process id");
    g_autofree char *own_id = g_strdup_printf("%d", getpid());
    assert_refused(ARGS("mark", own_id), "Cannot mark process");
}

static void assert_diff(const char *fail_on, const char *old, const char *new, int status, const char *words)
{
    g_autoptr(CliRun) run = cli_call(ARGS("diff", "--fail-on", fail_on, old, new));
    cli_assert_status(run, status);
    cli_assert_contains(run->out, words);
}

static void test_fail_on_diff(void)
{
    cli_run_free(cli_run(ARGS("--output", "clean"), ARGS(program("repeats"))));
    cli_run_free(cli_run(ARGS("--output", "grows"), ARGS(program("repeats"), "sessions")));
    cli_run_free(
        cli_run(ARGS("--output", "worse"), ARGS(program("repeats"), "sessions", "more", "possible")));
    assert_diff("growth", "clean", "grows", 23, "Growing, and new: +10 ");
    assert_diff("growth", "grows", "worse", 23, "      10     20     +10  +240");
    assert_diff("possible", "clean", "grows", 0, "still held grows more than before");
    assert_diff("growth", "grows", "grows", 0, "No leak is new");
    assert_diff("growth", "grows", "worse", 23, "before: +20 ");
    assert_diff("possible", "grows", "worse", 23, "Possibly lost, and new: 100");
    assert_diff("growth,possible", "worse", "grows", 0, "No leak is new");
}

static void grow(CliRun *server, guint step)
{
    g_autofree char *answer = g_strdup_printf("step %u done", step);
    cli_send(server, "grow\n");
    cli_wait_for(server, answer);
}

static void test_mark_a_running_program(void)
{
    g_autoptr(CliRun) server = cli_start(NULL, ARGS(program("server")));
    cli_wait_for(server, "ready");
    g_autofree char *pid = g_strstrip(g_strdup(server->out + strlen("ready")));
    grow(server, 1);
    g_autoptr(CliRun) mark = cli_call(ARGS("mark", pid));
    cli_assert_status(mark, 0);
    cli_assert_contains(mark->out, pid);
    g_autoptr(CliRun) early = cli_call(ARGS("check", "--fail-on", "growth", pid));
    cli_assert_status(early, 0);

    grow(server, 2);
    g_autoptr(CliRun) late = cli_call(ARGS("check", "--fail-on", "growth", "--format", "json", pid));
    cli_assert_status(late, 23);
    g_assert_cmpint(cli_int(late->process, "growth.0.bytes"), ==, 100000);
    cli_finish(server);
    cli_assert_status(server, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scripts/one-finding-for-each-owner", test_one_finding_for_each_owner);
    g_test_add_func("/scripts/steady-ranks-above-cache", test_steady_ranks_above_cache);
    g_test_add_func("/scripts/fail-on-run", test_fail_on_run);
    g_test_add_func("/scripts/refusals", test_refusals);
    scratch_add_test("/scripts/fail-on-diff", test_fail_on_diff);
    g_test_add_func("/scripts/mark-a-running-program", test_mark_a_running_program);
    return g_test_run();
}
