/* However the program ends, it gets a full check and keeps its exit status; or the report says why not. */
#include "harm.h"

#include <signal.h>

typedef struct {
    const char *way;
    int status;
    const char *trigger;
    int signal; /* that the test sends */
} Ending;

static const Ending endings[] = {
    {"_exit", 3, "exit"},
    {"_Exit", 4, "exit"},
    {"quick_exit", 5, "exit"},
    {"exec", 6, "exec"},
    {"syscall-exit", 7, "exit"},
    {"syscall-exec", 8, "exec"},
    {"pthread_exit", 23, "exit"},
    {"abort", 128 + SIGABRT, "signal"},
    {"abort-handled", 128 + SIGABRT, "signal"},
    {"crash", 128 + SIGSEGV, "signal"},
    {"crash-handled", 128 + SIGSEGV, "signal"},
    {"overflow", 128 + SIGSEGV, "signal"},
    {"overflow-handled", 128 + SIGSEGV, "signal"},
    {"thread-overflow", 128 + SIGSEGV, "signal"},
    {"realtime", 128 + 64, "signal"},
    {"terminated", 128 + SIGTERM, "signal", SIGTERM},
    {"hung-up", 128 + SIGHUP, "signal", SIGHUP},
};

static CliRun *run_and_signal(const char *const *command, int number)
{
    CliRun *run = cli_start(NULL, command);
    if (number)
        kill(await_word(run, "ready"), number);
    cli_finish(run);
    return run;
}

static void test_ending(gconstpointer data)
{
    const Ending *ending = data;
    g_autoptr(CliRun) run = run_and_signal(ARGS(PROGRAM("ending"), ending->way), ending->signal);
    cli_assert_status(run, ending->status);
    assert_lost_only(run->process, LOST_BYTES);
    g_assert_cmpstr(cli_string(run->process, "checks.-1.trigger"), ==, ending->trigger);
}

static void test_during_realloc(gconstpointer with_handler)
{
    for (int i = 0; i < 5; i++) {
        g_autoptr(CliRun) run = run_and_signal(ARGS(PROGRAM("resizing"), with_handler), SIGTERM);
        cli_assert_status(run, with_handler ? 9 : 128 + SIGTERM);
        assert_lost_only(run->process, LOST_BYTES);
    }
}

static void test_race(gconstpointer way)
{
    for (int i = 0; i < 3; i++) {
        g_autoptr(CliRun) run = cli_run(ARGS("--check-every", "0.01"), ARGS(PROGRAM("racing"), way));
        g_assert_true(run->status == 3 || run->status == 128 + SIGTERM);
        assert_lost_only(run->process, LOST_BYTES);
    }
}

/* Memory that vanishes under a check must not make its blocks look lost. */
static void test_killed_in_check(void)
{
    g_autoptr(CliRun) run = cli_start(ARGS("--check-every", "0.05"), ARGS(PROGRAM("worker"), "64"));
    int pid = await_word(run, "ready");
    g_autofree char *number = g_strdup_printf("%d", pid);
    g_autoptr(CliRun) earlier = cli_call(ARGS("check", number));
    cli_assert_status(earlier, 23);
    AWAIT(state_of(pid) == 't');
    kill(pid, SIGKILL);
    cli_finish(run);
    cli_assert_status(run, 128 + SIGKILL);
    g_assert_false(cli_boolean(run->process, "fully_checked"));
    /* The check that was cut short is dropped, so the last one is whole. */
    cli_assert_total(run->process, "lost", LOST_BYTES, 1);
    cli_assert_total(run->process, "indirect", 0, 0);
    cli_assert_total(run->process, "possible", 0, 0);
}

static void test_killed(gconstpointer way)
{
    g_autoptr(CliRun) run = run_and_signal(ARGS(PROGRAM("ending"), way), SIGKILL);
    cli_assert_status(run, 128 + SIGKILL);
    g_assert_cmpstr(cli_string(run->process, "state"), ==, "killed");
    g_assert_false(cli_boolean(run->process, "fully_checked"));
    g_assert_cmpint(cli_int(run->process, "heap.live_bytes"), ==, 1000 + LOST_BYTES);
    cli_assert_contains(run->err, "Not checked");
}

static void test_signal_to_cli(void)
{
    g_autoptr(CliRun) run = cli_start(NULL, ARGS(PROGRAM("ending"), "wait"));
    await_word(run, "ready");
    g_subprocess_send_signal(run->cli, SIGTERM);
    cli_finish(run);
    cli_assert_status(run, 128 + SIGTERM);
    assert_lost_only(run->process, LOST_BYTES);
}

static void test_ptrace_taken(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("untraceable"), "traced"));
    cli_assert_status(run, 125);
    g_assert_false(cli_boolean(run->process, "checks.-1.complete"));
    cli_assert_contains(cli_string(run->process, "checks.-1.blind_spots.0"), "another tracer");
}

static void test_lone_thread_needs_no_tracer(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("untraceable"), "alone"));
    assert_lost_only(run->process, LOST_BYTES);
}

static void test_late_thread(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("late-thread")));
    cli_assert_status(run, 0);
    g_assert_cmpuint(cli_length(run->json, "processes"), >, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    /* As under nohup, it would be ignored by the program too. */
    signal(SIGHUP, SIG_DFL);
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat("/endings/", endings[i].way, NULL);
        g_test_add_data_func(path, &endings[i], test_ending);
    }
    g_test_add_data_func("/endings/during-realloc", NULL, test_during_realloc);
    g_test_add_data_func("/endings/handler-exits-during-realloc", "handler", test_during_realloc);
    g_test_add_data_func("/endings/killed", "wait", test_killed);
    g_test_add_data_func("/endings/killed-after-failed-exec", "failed-exec", test_killed);
    g_test_add_func("/endings/lone-thread-needs-no-tracer", test_lone_thread_needs_no_tracer);
    g_test_add_func("/endings/late-thread", test_late_thread);
    g_test_add_func("/endings/killed-in-check", test_killed_in_check);
    g_test_add_data_func("/endings/race/exit", "exit", test_race);
    g_test_add_data_func("/endings/race/_exit", "_exit", test_race);
    g_test_add_data_func("/endings/race/exec", "exec", test_race);
    g_test_add_data_func("/endings/race/signal", "signal", test_race);
    g_test_add_func("/endings/signal-to-cli", test_signal_to_cli);
    g_test_add_func("/endings/ptrace-taken", test_ptrace_taken);
    return g_test_run();
}
