/* A large program is checked in a frozen copy, of which it notices nothing. */
#include "harm.h"

#include "process/proc-files.h"

#include <signal.h>

/* A thread that is woken in the midst of a restartable sequence gives no copy, so one is enough. */
static gboolean has_used_copy(JsonObject *process)
{
    gboolean has_used = FALSE;
    for (guint i = 0; i < cli_length(process, "checks"); i++) {
        g_autofree char *path = g_strdup_printf("checks.%u", i);
        g_assert_true(cli_boolean(cli_object(process, path), "complete"));
        has_used |= cli_boolean(cli_object(process, path), "from_copy");
    }
    return has_used;
}

static void run_large(const char *mode, gboolean expects_copy)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("large"), mode));
    cli_assert_status(run, 23);
    JsonObject *process = cli_object(run->json, "processes.-1");
    assert_lost_only(process, LOST_BYTES);
    g_assert_cmpint(has_used_copy(process), ==, expects_copy);
}

static void test_copied(gconstpointer mode)
{
    run_large(mode, TRUE);
}

static void test_in_place(gconstpointer mode)
{
    run_large(mode, FALSE);
}

static void test_in_container(void)
{
    g_autofree char *report =
        scratch_spawn(23, ARGS(PROGRAM("deny-pidfd-getfd"), cli_path(), "run", "--format", "json", "--report",
                               "/dev/stdout", "--", PROGRAM("large"), "watching"));
    g_assert_true(g_regex_match_simple("\"from_copy\": ?true", report, 0, 0));
}

static void test_direct_read(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("direct-read")));
    if (strstr(run->out, "unmountable")) {
        g_test_skip("This user may not mount a FUSE file system.");
        return;
    }
    cli_assert_status(run, 23);
    assert_lost_only(run->process, LOST_BYTES);
    g_assert_false(cli_boolean(run->process, "checks.0.from_copy"));
    g_assert_true(cli_boolean(run->process, "checks.1.from_copy"));
}

static void test_stuck_copy(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("direct-read"), "hidden"));
    if (strstr(run->out, "unmountable")) {
        g_test_skip("This user may not mount a FUSE file system.");
        return;
    }
    cli_assert_status(run, 23);
    assert_lost_only(run->process, LOST_BYTES);
    g_assert_false(has_used_copy(run->process));
}

static int find_copy(int supervisor)
{
    g_autofree char *children = ls_read_proc_file(supervisor, supervisor, "children");
    for (char *at = children; *at && *at != '\n'; at++) {
        int child = (int)g_ascii_strtoll(at, &at, 10);
        g_autofree char *name = ls_read_proc_file(child, child, "comm");
        if (g_strcmp0(name, "leakscope-copy\n") == 0 && !has_ended(child))
            return child;
    }
    return 0;
}

static void test_outlives_nothing(gconstpointer victim)
{
    g_autoptr(CliRun) run = cli_start(ARGS("--check-every", "0.1"), ARGS(PROGRAM("large"), "waiting"));
    int pid = await_word(run, "ready"), supervisor = ls_parent_pid(pid), app = ls_parent_pid(supervisor),
        copy;
    AWAIT((copy = find_copy(supervisor)));
    kill(app, SIGSTOP);
    if (!g_str_equal(victim, "paused-app"))
        kill(g_str_equal(victim, "app") ? app : supervisor, SIGKILL);
    AWAIT(has_ended(copy));
    kill(app, SIGCONT);
    cli_send(run, "\n");
    AWAIT(has_ended(pid));
    cli_finish(run);
    cli_assert_contains(run->out, "done");
}

static void test_killed_copy(void)
{
    g_autoptr(CliRun) run = cli_start(ARGS("--check-every", "0.1"), ARGS(PROGRAM("large"), "waiting"));
    int supervisor = ls_parent_pid(await_word(run, "ready")), copy;
    for (int i = 0; i < 3; i++) {
        AWAIT((copy = find_copy(supervisor)));
        kill(copy, SIGKILL);
        AWAIT(has_ended(copy));
    }
    cli_finish(run);
    cli_assert_status(run, 23);
    assert_lost_only(run->process, LOST_BYTES);
    for (guint i = 0; i + 1 < cli_length(run->process, "checks"); i++) {
        g_autofree char *path = g_strdup_printf("checks.%u", i);
        g_assert_true(cli_boolean(cli_object(run->process, path), "complete"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_each("/copies/copied/",
             ARGS("watching", "sleeping", "masked", "polling", "computing", "moving", "child"), test_copied);
    add_each("/copies/in-place/", ARGS("filtered", "subreaper"), test_in_place);
    g_test_add_func("/copies/in-place/direct-read", test_direct_read);
    g_test_add_func("/copies/in-place/stuck-copy", test_stuck_copy);
    g_test_add_func("/copies/in-container", test_in_container);
    add_each("/copies/ends-with/", ARGS("app", "supervisor", "paused-app"), test_outlives_nothing);
    g_test_add_func("/copies/killed", test_killed_copy);
    return g_test_run();
}
