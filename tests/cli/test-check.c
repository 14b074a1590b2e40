/* Checks while the program runs: `check`, --check-every, and daemons. */
#include "commands.h"

#include <signal.h>

/* Gives an order, and returns the id of the process that carried it out. */
static char *order(CliRun *run, const char *word)
{
    g_autofree char *line = g_strconcat(word, "\n", NULL);
    g_autofree char *reply = g_strconcat(word, ": done by ", NULL);
    cli_send(run, line);
    cli_wait_for(run, reply);
    const char *pid = strstr(run->out, reply) + strlen(reply);
    return g_strndup(pid, strcspn(pid, "\n"));
}

static void test_check_now(void)
{
    build_orders();
    g_autoptr(CliRun) run = cli_start(NULL, ARGS("./orders"));
    g_autofree char *pid = order(run, "grow");
    g_autoptr(CliRun) clean = cli_call(ARGS("check", "--holders", pid));
    cli_assert_status(clean, 0);
    cli_assert_contains(clean->out, "1.0 MB    1000  kept");

    g_free(order(run, "lose"));
    g_autoptr(CliRun) leaky =
        cli_call(ARGS("check", "--format", "json", g_subprocess_get_identifier(run->cli)));
    cli_assert_status(leaky, 23);
    cli_assert_total(leaky->process, "lost", 40, 1);
    g_assert_cmpstr(cli_string(leaky->process, "state"), ==, "running");

    g_free(order(run, "carry-on"));
    cli_finish(run);
    g_assert_cmpuint(cli_length(run->process, "checks"), ==, 3);
}

static void test_check_of_a_stranger(void)
{
    g_autofree char *own = g_strdup_printf("%d", getpid());
    assert_refused(ARGS("mark", own), "Leakscope is not recording it.");
    assert_refused(ARGS("check", "2147483647"), "There is no such process.");
    assert_refused(ARGS("check", "server"), "Give one process id");
}

static void test_check_by_another_user(void)
{
    if (geteuid() != 0) {
        g_test_skip("Only root can become another user");
        return;
    }
    build_orders();
    g_autoptr(CliRun) run = cli_start(NULL, ARGS("./orders"));
    g_autofree char *pid = order(run, "lose");
    /* Through a descriptor, since the other user may not be let into the build folder. */
    g_autofree char *script = g_strdup_printf(
        "setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/3 check %s 3<\"$CLI\" 2>&1", pid);
    g_autofree char *out = scratch_shell(125, script);
    cli_assert_contains(out, "Another user started it.");
    cli_finish(run);
    g_assert_cmpuint(cli_length(run->process, "checks"), ==, 1);
}

static void test_daemon(void)
{
    build_orders();
    g_autoptr(CliRun) run = cli_start(NULL, ARGS("./orders", "daemon"));
    g_autofree char *pid = order(run, "lose");
    cli_wait_for(run, "Waiting for 1 process that it left: ./orders daemon");
    g_autoptr(CliRun) check = cli_call(ARGS("check", "--format", "json", pid));
    g_assert_cmpuint(cli_length(check->json, "processes"), ==, 1);
    cli_assert_total(check->process, "lost", 40, 1);

    g_subprocess_send_signal(run->cli, SIGTERM);
    cli_wait_for(run, "Memory was lost");
    cli_finish(run);
    cli_assert_status(run, 23);
}

static void test_schedule_leaves_evidence(void)
{
    build_orders();
    g_autoptr(CliRun) run =
        cli_start(ARGS("--check-every", "0.2", "--output", "a"), ARGS("./orders", "lose"));
    cli_wait_for(run, "46 bytes lost");
    g_subprocess_force_exit(run->cli);
    g_assert_true(g_subprocess_wait(run->cli, NULL, NULL));
    cli_finish(run);
    g_autoptr(CliRun) report = cli_call(ARGS("report", "--format", "json", "a"));
    cli_assert_total(report->process, "lost", 40, 1);
    g_assert_cmpstr(cli_string(report->process, "checks.-1.trigger"), ==, "schedule");
}

static void test_contents(void)
{
    build_orders();
    g_autoptr(CliRun) run =
        cli_start(ARGS("--show-contents", "--output", "a.leakscope", "--report", "a.html"), ARGS("./orders"));
    g_autofree char *pid = order(run, "text");
    g_autoptr(CliRun) plain = cli_call(ARGS("check", pid)),
                      shown = cli_call(ARGS("check", "--show-contents", pid));
    g_assert_null(strstr(plain->out, "word"));
    cli_assert_contains(shown->out, "Contents of one block: \"pass word\\n\"\n");

    g_free(order(run, "more"));
    cli_finish(run);
    cli_assert_contains(run->err, "Contents of one block: \"pass word\\n\"\n");
    cli_assert_contains(run->err, "Contents of one block: 00 00 00 00 00 00 00 00  00 00");
    assert_prints("$CLI report a.leakscope | cat - a.html | grep -c 'Contents\\|pass word' || true", "0\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/check/check-now", test_check_now);
    scratch_add_test("/check/check-of-a-stranger", test_check_of_a_stranger);
    scratch_add_test("/check/check-by-another-user", test_check_by_another_user);
    scratch_add_test("/check/daemon", test_daemon);
    scratch_add_test("/check/schedule-leaves-evidence", test_schedule_leaves_evidence);
    scratch_add_test("/check/contents", test_contents);
    return g_test_run();
}
