/* Process trees: each process has its own heap and checks, and the run ends when the program does. */
#include "harm.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/resource.h>

static CliRun *run_script(const char *option, const char *script, const char *program)
{
    return cli_run(ARGS(option), ARGS("sh", "-c", script, program));
}

static void test_followed(gconstpointer script)
{
    g_autoptr(CliRun) run = run_script(NULL, script, PROGRAM("echo"));
    cli_assert_status(run, 23);
    g_assert_cmpstr(run->out, ==, "[word]\n");
    g_assert_true(cli_boolean(run->process, "bystander"));
    JsonObject *echo = only_process_named(run, "echo");
    g_assert_false(cli_boolean(echo, "bystander"));
    assert_lost_only(echo, LOST_BYTES);
}

static void test_empty_environment(gconstpointer way)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("launch"), way, PROGRAM("echo")));
    cli_assert_status(run, 23);
    cli_assert_clean(run->process);
    assert_lost_only(only_process_named(run, "echo"), LOST_BYTES);
}

static void test_pidfd_spawn(gconstpointer way)
{
    if (dlsym(RTLD_DEFAULT, way))
        test_empty_environment(way);
    else
        g_test_skip("It needs glibc 2.39");
}

static void test_unwatchable(gconstpointer way)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("launch"), way, PROGRAM("unwatchable")));
    cli_assert_status(run, 125);
    g_assert_cmpstr(run->out, ==, "preload unset\n");
    cli_assert_contains(cli_string(only_process_named(run, "unwatchable"), "problem"), "static");
}

static void test_unwatchable_in_script(void)
{
    g_autoptr(CliRun) run = run_script(NULL, "\"$0\"; true", PROGRAM("unwatchable"));
    cli_assert_status(run, 125);
    cli_assert_contains(cli_string(only_process_named(run, "unwatchable"), "problem"), "static");
}

static void test_child_cannot_connect(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("launch"), "fork-starved"));
    cli_assert_status(run, 125);
    cli_assert_contains(cli_string(run->json, "processes.1.problem"), "could not reach Leakscope");
}

static void test_title(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("launch"), "fork-titled"));
    assert_lost_only(cli_object(run->json, "processes.1"), LOST_BYTES);
    g_assert_cmpstr(cli_string(run->json, "processes.1.command.0"), ==, PROGRAM("launch"));
}

static void test_daemon(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("daemon")));
    cli_assert_status(run, 23);
    g_assert_cmpuint(cli_length(run->json, "processes"), ==, 2);
    assert_lost_only(run->process, LOST_BYTES);
    assert_lost_only(cli_object(run->json, "processes.1"), 55);
}

static void test_no_follow_fork(void)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--no-follow-fork"), ARGS(PROGRAM("children")));
    cli_assert_status(run, 23);
    g_assert_cmpuint(cli_length(run->json, "processes"), ==, 1);
    assert_lost_only(run->process, LOST_BYTES);

    g_autoptr(CliRun) replaced = run_script("--no-follow-fork", "exec \"$0\"", PROGRAM("echo"));
    assert_lost_only(only_process_named(replaced, "echo"), LOST_BYTES);
}

static void test_no_follow_exec(void)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--no-follow-exec"), ARGS(PROGRAM("children")));
    g_autoptr(GPtrArray) copies = processes_named(run, "children");
    g_assert_cmpuint(copies->len, ==, 14);
    g_assert_cmpuint(cli_length(run->json, "processes"), ==, 14);

    g_autoptr(CliRun) replaced = run_script("--no-follow-exec", "exec env", NULL);
    cli_assert_status(replaced, 0);
    g_assert_null(strstr(replaced->out, "libleakscope"));
    g_assert_cmpstr(cli_string(replaced->process, "state"), ==, "replaced");
}

static void test_bystander(void)
{
    g_autoptr(CliRun) run = run_script(NULL, "echo a | sort; false; true", NULL);
    cli_assert_status(run, 0);
    JsonObject *sort = only_process_named(run, "sort");
    g_assert_true(cli_boolean(sort, "bystander"));
    g_assert_true(cli_boolean(sort, "fully_checked"));
}

/* The command leaves a process behind that never ends, and names it. */
static void assert_does_not_linger(const char *option, const char *const *command)
{
    g_autoptr(CliRun) run = cli_start(ARGS(option), command);
    int left = await_word(run, "behind");
    AWAIT(!g_subprocess_get_identifier(run->cli));
    cli_finish(run);
    g_assert_false(has_ended(left));
    kill(left, SIGKILL);
    cli_assert_status(run, 0);
}

static void test_background_loop(void)
{
    assert_does_not_linger(NULL, ARGS("sh", "-c", "while sleep 0.2; do :; done & echo behind $!"));
}

static void test_background_unfollowed(gconstpointer option)
{
    assert_does_not_linger(option, ARGS(PROGRAM("launch"), "background", "/bin/sh", "-c", "exec sleep 999"));
}

/* A child that goes straight to exec does not pay for its parent's heap. */
static void test_large_parent(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("family"), "256", "3", "/bin/true"));
    cli_assert_clean(run->process);
    g_autoptr(GPtrArray) family = processes_named(run, "family");
    g_assert_cmpuint(family->len, ==, 4);
    for (guint i = 1; i < family->len; i++) {
        assert_lost_only(family->pdata[i], 55);
        cli_assert_total(family->pdata[i], "reachable", 300, 1);
        g_assert_cmpint(cli_int(family->pdata[i], "checks.-1.bytes_scanned"), <, 8 << 20);
    }
}

/* More children are alive at once than the limit on descriptors that the app starts with. */
static void test_many_children(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, files.rlim_max});
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PROGRAM("family"), "0", "150"));
    setrlimit(RLIMIT_NOFILE, &files);
    g_autoptr(GPtrArray) family = processes_named(run, "family");
    g_assert_cmpuint(family->len, ==, 151);
    for (guint i = 1; i < family->len; i++)
        assert_lost_only(family->pdata[i], 55);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/trees/followed/wrapper", "\"$0\" word; true", test_followed);
    g_test_add_data_func("/trees/followed/exec", "exec \"$0\" word", test_followed);
    g_test_add_data_func("/trees/followed/pipeline", "\"$0\" word | cat", test_followed);
    g_test_add_data_func("/trees/followed/env-i", "env -i \"$0\" word", test_followed);
    g_test_add_data_func("/trees/followed/xargs", "echo word | xargs \"$0\"", test_followed);
    for (const char *const *way =
             ARGS("fexecve", "spawn", "fork-exec", "fork-syscall", "vfork-syscall", "system", "popen");
         *way; way++) {
        g_autofree char *empty = g_strconcat("/trees/empty-environment/", *way, NULL);
        g_autofree char *unwatchable = g_strconcat("/trees/unwatchable/", *way, NULL);
        g_test_add_data_func(empty, *way, test_empty_environment);
        g_test_add_data_func(unwatchable, *way, test_unwatchable);
    }
    g_test_add_data_func("/trees/empty-environment/pidfd_spawn", "pidfd_spawn", test_pidfd_spawn);
    g_test_add_data_func("/trees/empty-environment/pidfd_spawnp", "pidfd_spawnp", test_pidfd_spawn);
    g_test_add_func("/trees/unwatchable/script", test_unwatchable_in_script);
    g_test_add_func("/trees/child-cannot-connect", test_child_cannot_connect);
    g_test_add_func("/trees/title", test_title);
    g_test_add_func("/trees/daemon", test_daemon);
    g_test_add_func("/trees/no-follow-fork", test_no_follow_fork);
    g_test_add_func("/trees/no-follow-exec", test_no_follow_exec);
    g_test_add_func("/trees/bystander", test_bystander);
    g_test_add_func("/trees/background/loop", test_background_loop);
    g_test_add_data_func("/trees/background/no-follow-fork", "--no-follow-fork", test_background_unfollowed);
    g_test_add_data_func("/trees/background/no-follow-exec", "--no-follow-exec", test_background_unfollowed);
    g_test_add_func("/trees/large-parent", test_large_parent);
    g_test_add_func("/trees/many-children", test_many_children);
    return g_test_run();
}
