/* The program comes to no harm while a watchpoint is set, whatever happens to Leakscope. */
#include "explain/explain.h"

#include <signal.h>
#include <unistd.h>

typedef struct {
    CliRun *run;
    int pid, n_lines;
    char *number;
    GSubprocess *client;
} Server;

static int read_status(int pid, const char *key)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *status = scratch_read(path);
    return (int)g_ascii_strtoll(strstr(status, key) + strlen(key), NULL, 10);
}

/* A check has a tracer too, but keeps the process stopped. */
static gboolean is_watched(const Server *server)
{
    int tracer = read_status(server->pid, "TracerPid:");
    g_usleep(G_USEC_PER_SEC / 20);
    g_autofree char *path = g_strdup_printf("/proc/%d/status", server->pid), *status = scratch_read(path);
    return tracer && strstr(status, "(sleeping)") && tracer == read_status(server->pid, "TracerPid:");
}

/* Also once the CLI is gone. */
static void await_output(const Server *server, const char *text)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/1", server->pid);
    for (gint64 deadline = g_get_monotonic_time() + 100 * G_TIME_SPAN_SECOND;; g_usleep(1000)) {
        g_autofree char *output = scratch_read(path);
        if (strstr(output, text))
            return;
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
    }
}

static void exchange_line(Server *server)
{
    server->n_lines++;
    g_autofree char *line = g_strdup_printf("line %d\n", server->n_lines);
    g_autofree char *answer = g_strdup_printf("trap %d for %s", server->n_lines, line);
    cli_send(server->run, line);
    await_output(server, answer);
}

/* Returns with a watchpoint on the variable that the next line overwrites. */
static Server start_watched_server(void)
{
    workshop_run("gcc -g \"$PROGRAMS/server.c\" -o p");
    Server server = {cli_start(NULL, ARGS("./p"))};
    cli_wait_for(server.run, "ready ");
    server.pid = (int)g_ascii_strtoll(server.run->out + strlen("ready "), NULL, 10);
    server.number = g_strdup_printf("%d", server.pid);
    exchange_line(&server);
    exchange_line(&server);
    server.client = g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL,
                                     cli_path(), "explain", server.number, NULL);
    while (!is_watched(&server)) {
        if (!read_status(server.pid, "TracerPid:"))
            exchange_line(&server);
    }
    return server;
}

static void finish(Server *server, int status)
{
    g_subprocess_wait(server->client, NULL, NULL);
    cli_finish(server->run);
    cli_assert_status(server->run, status);
    cli_run_free(server->run);
    g_object_unref(server->client);
    g_free(server->number);
}

static void assert_explained(Server *server)
{
    exchange_line(server);
    g_autofree char *report = NULL, *line = g_strdup_printf("dropped +main +server.c:%u ",
                                                            workshop_line("server.c", "server"));
    g_subprocess_communicate_utf8(server->client, NULL, NULL, &report, NULL, NULL);
    g_assert_true(g_regex_match_simple(line, report, 0, 0));
    g_assert_cmpint(read_status(server->pid, "TracerPid:"), ==, 0);
}

static void test_check_meanwhile(void)
{
    Server server = start_watched_server();
    g_autoptr(CliRun) check = cli_call(ARGS("check", server.number));
    cli_assert_status(check, 23);
    while (!is_watched(&server))
        continue;
    assert_explained(&server);
    finish(&server, 23);
}

static void test_killed(gconstpointer with_supervisor)
{
    Server server = start_watched_server();
    int supervisor = read_status(server.pid, "PPid:");
    if (with_supervisor)
        kill(supervisor, SIGKILL);
    g_subprocess_force_exit(server.run->cli);
    for (int i = 0; i < 5; i++)
        exchange_line(&server);
    g_assert_cmpint(read_status(server.pid, "TracerPid:"), ==, 0);
    finish(&server, 128 + SIGKILL);
}

/* An offer waits for the app, as any request does, so the app is continued after one line. */
static void test_paused(void)
{
    Server server = start_watched_server();
    g_subprocess_send_signal(server.run->cli, SIGSTOP);
    exchange_line(&server);
    g_subprocess_send_signal(server.run->cli, SIGCONT);
    for (int i = 0; i < 5; i++) {
        g_usleep(G_USEC_PER_SEC / 20);
        exchange_line(&server);
    }
    g_subprocess_send_signal(server.client, SIGINT);
    finish(&server, 23);
}

static void build_hazards(void)
{
    workshop_run("gcc -g \"$PROGRAMS/hazards.c\" -o p");
}

static void test_unchanged(void)
{
    static const char *const cases[][2] = {
#ifdef __x86_64__
        {"flags", "flags"},
        {"own-steps", "own_steps"},
        {"pending-trap", "pending_trap"},
#else
        {"exclusive", "exclusive"},     {"exclusive-store", "exclusive_store"},
        {"pending-trap", NULL},
#endif
        {"short-write", "short_write"},
        {"ignored-signals", "ignored_signals"},
        {"main-ends", "outlive_main"},
        {"churn", "churn"},
    };
    build_hazards();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i][0]);
        g_autoptr(CliRun) run = explain(ARGS("./p", cases[i][0]));
        if (cases[i][1])
            g_assert_cmpstr(cli_string(find_explained_leak(run), "lost_at.site.function"), ==, cases[i][1]);
    }
}

static void test_fatal_trap(gconstpointer name)
{
    build_hazards();
    g_autoptr(CliRun) run = cli_call(ARGS("explain", "--", "./p", name));
    cli_assert_contains(run->err, "Run 2");
    g_assert_cmpstr(run->out, ==, "done\n");
}

/* A thread that is waited for in vain costs 10 seconds. */
static void test_bare_exec(void)
{
    build_hazards();
    g_autofree char *output =
        scratch_shell(23, "timeout -s KILL 9 \"$CLI\" explain -- ./p bare-exec 2>/dev/null");
    g_assert_cmpstr(output, ==, "done\nreplaced\n");
}

static void test_thread_will_not_stop(void)
{
    build_hazards();
    g_autoptr(CliRun) run = explain(ARGS("./p", "slow-spawn"));
    cli_assert_contains(run->err, "A thread would not stop");
}

static void test_undumpable(void)
{
    build_hazards();
    g_autofree char *output = scratch_shell(
        23, getuid() ? "\"$CLI\" explain -- ./p undumpable 2>&1"
                     : "setpriv --bounding-set=-sys_ptrace \"$CLI\" explain -- ./p undumpable 2>&1");
    cli_assert_contains(output, "could not be followed");
    cli_assert_contains(output, "makes itself undumpable");
}

enum { APP = 1, SUPERVISOR = 2 };

static void signal_in_mid_step(int victims, int number, int moment)
{
    g_autoptr(GSubprocess) cli =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL, cli_path(),
                         "explain", "--", "./p", "stepped", NULL);
    g_autoptr(GDataInputStream) output = g_data_input_stream_new(g_subprocess_get_stdout_pipe(cli));
    int pid = 0;
    for (int n_runs = 0; n_runs < 2;) {
        g_autofree char *line = g_data_input_stream_read_line(output, NULL, NULL, NULL);
        g_assert_nonnull(line);
        if (g_str_has_prefix(line, "ready ") && ++n_runs)
            pid = (int)g_ascii_strtoll(line + strlen("ready "), NULL, 10);
    }
    int supervisor = read_status(pid, "PPid:");
    g_autoptr(GMappedFile) progress = g_mapped_file_new("progress", FALSE, NULL);
    while (g_atomic_int_get((int *)g_mapped_file_get_contents(progress)) < moment)
        g_usleep(200);
    if (victims & SUPERVISOR)
        kill(supervisor, number);
    if (victims & APP)
        g_subprocess_send_signal(cli, number);
    for (const char *const *expected = ARGS("sum 1000", "done"); *expected; expected++) {
        g_autofree char *line = g_data_input_stream_read_line(output, NULL, NULL, NULL);
        g_assert_cmpstr(line, ==, *expected);
    }
    g_subprocess_send_signal(cli, SIGCONT);
    g_subprocess_wait(cli, NULL, NULL);
}

static void test_mid_step(void)
{
    build_hazards();
    scratch_write("progress", "    ");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < g_ascii_strtoll(g_getenv("STRESS_RUNS") ?: "4", NULL, 10); i++) {
        int victims = APP + (i + 2) % 3, number = i % 4 == 3 ? SIGSTOP : SIGKILL;
        g_test_message("signal %d for %d", number, victims);
        signal_in_mid_step(victims, number, g_rand_int_range(random, 1, 200));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/survival/check-meanwhile", test_check_meanwhile);
    scratch_add_data_test("/survival/app-killed", test_killed, NULL);
    scratch_add_data_test("/survival/app-and-supervisor-killed", test_killed, "");
    scratch_add_test("/survival/app-paused", test_paused);
    scratch_add_test("/survival/mid-step", test_mid_step);
    scratch_add_test("/survival/unchanged", test_unchanged);
    scratch_add_data_test("/survival/fatal-trap/raised", test_fatal_trap, "raised-trap");
    scratch_add_data_test("/survival/fatal-trap/blocked", test_fatal_trap, "blocked-trap");
    scratch_add_test("/survival/bare-exec", test_bare_exec);
    scratch_add_test("/survival/thread-will-not-stop", test_thread_will_not_stop);
    scratch_add_test("/survival/undumpable", test_undumpable);
    return g_test_run();
}
