/* What the window does to a run: check, pause, reset, detach and stop. */
#include "harm.h"

#include "process/live-image.h"
#include "record/session-private.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
    LsSession *session;
    int master, pid;
    GString *screen;
} Run;

static gboolean shows(const Run *run, const char *text)
{
    char bytes[4096];
    for (gssize count; (count = read(run->master, bytes, sizeof bytes)) > 0;)
        g_string_append_len(run->screen, bytes, count);
    return strstr(run->screen->str, text) != NULL;
}

static LsProcessStatus status_of(const Run *run, guint index)
{
    g_autoptr(LsSnapshot) snapshot = ls_session_snapshot(run->session);
    return ((LsProcess *)g_ptr_array_index(snapshot->processes, index))->status;
}

static Run start(const char *const *command)
{
    Run run = {.screen = g_string_new(NULL)};
    g_autoptr(LsRunOptions) options = ls_run_options_new();
    struct termios raw = {0};
    cfmakeraw(&raw);
    g_assert_no_errno(openpty(&run.master, &options->terminal_fd, NULL, &raw, NULL));
    fcntl(run.master, F_SETFL, O_NONBLOCK);
    options->command = g_strdupv((char **)command);
    g_autoptr(GError) error = NULL;
    run.session = ls_session_start(options, &error);
    g_assert_no_error(error);
    close(options->terminal_fd);
    AWAIT(shows(&run, "ready"));
    run.pid = status_of(&run, 0).pid;
    return run;
}

static void work(const Run *run)
{
    g_string_truncate(run->screen, 0);
    g_assert_cmpint(write(run->master, "a", 1), ==, 1);
    AWAIT(shows(run, "worked a"));
}

static void end(Run *run)
{
    if (!has_ended(run->pid))
        kill(run->pid, SIGKILL);
    AWAIT(!run->session || ls_session_is_finished(run->session));
    g_clear_object(&run->session);
    while (g_main_context_iteration(NULL, FALSE))
        continue;
    close(run->master);
    g_string_free(run->screen, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, end)

static void test_pause_and_reset(void)
{
    g_auto(Run) run = start(ARGS(PROGRAM("worker")));
    ls_session_reset_counters(run.session);
    work(&run);
    g_assert_cmpuint(status_of(&run, 0).heap.allocations, ==, 200000);

    ls_session_set_paused(run.session, TRUE);
    work(&run);
    g_assert_true(ls_session_check(run.session, LS_ALL_PROCESSES, FALSE, NULL));
    g_assert_cmpuint(status_of(&run, 0).lost_bytes, ==, LOST_BYTES);
    g_assert_cmpuint(status_of(&run, 0).heap.allocations, ==, 200000);
    ls_session_set_paused(run.session, FALSE);
    work(&run);
    g_assert_cmpuint(status_of(&run, 0).heap.allocations, ==, 400000);

    ls_session_reset_counters(run.session);
    LsHeapTotals after = status_of(&run, 0).heap;
    g_assert_cmpuint(after.allocations, ==, 0);
    g_assert_cmpuint(after.live_bytes, ==, 8 + LOST_BYTES);
    g_assert_cmpuint(after.peak_bytes, ==, 8 + LOST_BYTES);
}

static gpointer check(gpointer session)
{
    return GINT_TO_POINTER(ls_session_check(session, LS_ALL_PROCESSES, FALSE, NULL));
}

static void test_nothing_waits_for_a_check(void)
{
    g_auto(Run) run = start(ARGS(PROGRAM("worker")));
    ls_supervisor_lock(run.session->run.supervisor);
    GThread *checking = g_thread_new("check", check, run.session);
    AWAIT(ls_session_get_check_progress(run.session) >= 0);

    ls_session_reset_counters(run.session);
    g_assert_cmpint(write(run.master, "m", 1), ==, 1);
    AWAIT(shows(&run, "worked m"));
    g_assert_cmpuint(status_of(&run, 0).heap.allocations, ==, 100000);
    g_assert_cmpuint(status_of(&run, 0).n_checks, ==, 0);

    ls_supervisor_unlock(run.session->run.supervisor);
    g_assert_true(g_thread_join(checking));
    g_assert_cmpuint(status_of(&run, 0).lost_bytes, ==, LOST_BYTES);
}

static void test_stop(void)
{
    g_auto(Run) run = start(ARGS(PROGRAM("worker")));
    ls_session_stop(run.session, LS_ALL_PROCESSES);
    AWAIT(ls_session_is_finished(run.session));
    LsProcessStatus status = status_of(&run, 0);
    g_assert_cmpint(status.state, ==, LS_PROCESS_KILLED);
    g_assert_cmpint(status.status, ==, SIGTERM);
    g_assert_cmpuint(status.lost_bytes, ==, LOST_BYTES);
}

static void test_stop_stubborn(void)
{
    g_auto(Run) run = start(ARGS("sh", "-c", "trap '' TERM; exec \"$0\"", PROGRAM("worker")));
    ls_session_stop(run.session, LS_ALL_PROCESSES);
    AWAIT(ls_session_is_finished(run.session));
    g_assert_cmpint(status_of(&run, 1).status, ==, SIGKILL);
    g_assert_cmpuint(status_of(&run, 1).lost_bytes, ==, LOST_BYTES);
}

static void test_stop_one(void)
{
    g_auto(Run) run = start(ARGS("sh", "-c", "\"$0\"; echo status $?; read line", PROGRAM("worker")));
    g_autoptr(GArray) statuses = ls_session_get_statuses(run.session);
    ls_session_stop(run.session, g_array_index(statuses, LsProcessStatus, statuses->len - 1).id);
    AWAIT(shows(&run, "status 143"));
    g_assert_cmpint(status_of(&run, 0).state, ==, LS_PROCESS_RUNNING);
}

static void test_detach(void)
{
    g_auto(Run) run = start(ARGS(PROGRAM("worker")));
    ls_session_detach(run.session, 1);
    AWAIT(ls_session_is_finished(run.session));
    work(&run);
    g_assert_cmpint(status_of(&run, 0).state, ==, LS_PROCESS_DETACHED);
    g_assert_cmpuint(status_of(&run, 0).heap.allocations, <, 100);
}

static void test_dropped(void)
{
    g_auto(Run) run = start(ARGS(PROGRAM("worker")));
    g_clear_object(&run.session);
    work(&run);
    g_assert_false(has_ended(run.pid));
}

static void test_check_while_stopped(void)
{
    g_auto(Run) run = start(ARGS(PROGRAM("worker")));
    kill(run.pid, SIGSTOP);
    AWAIT(state_of(run.pid) == 'T');
    g_assert_true(ls_session_check(run.session, 1, FALSE, NULL));
    g_assert_cmpuint(status_of(&run, 0).lost_bytes, ==, LOST_BYTES);
    AWAIT(state_of(run.pid) == 'T');
    kill(run.pid, SIGCONT);
    work(&run);
}

/* The stranger has the run's whole environment, the helper and the socket's name with it. */
static void test_stranger(void)
{
    g_auto(Run) run = start(ARGS("sh", "-c", "export -p; echo ready; read line"));
    *strstr(run.screen->str, "\nready") = '\0';
    cli_assert_contains(run.screen->str, LS_SOCKET_VARIABLE);
    g_autofree char *script = g_strconcat(run.screen->str, "\nexec \"$0\" word", NULL);
    g_autofree char *out = scratch_spawn(0, ARGS("sh", "-c", script, PROGRAM("echo")));
    g_assert_cmpstr(out, ==, "[word]\n");
    g_autoptr(GArray) statuses = ls_session_get_statuses(run.session);
    g_assert_cmpuint(statuses->len, ==, 1);
}

static guint count_descriptors(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    guint count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

static void test_descriptors_return(void)
{
    g_auto(Run) run = start(ARGS(
        "sh", "-c", "echo ready; read line; for i in $(seq 50); do /bin/true; done; echo over; read line"));
    guint before = count_descriptors();
    g_assert_cmpint(write(run.master, "\n", 1), ==, 1);
    AWAIT(shows(&run, "over"));
    /* The files of seq and true stay open, for their symbols. */
    AWAIT(count_descriptors() <= before + 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/session/pause-and-reset", test_pause_and_reset);
    g_test_add_func("/session/nothing-waits-for-a-check", test_nothing_waits_for_a_check);
    g_test_add_func("/session/stop", test_stop);
    g_test_add_func("/session/stop-stubborn", test_stop_stubborn);
    g_test_add_func("/session/stop-one", test_stop_one);
    g_test_add_func("/session/detach", test_detach);
    g_test_add_func("/session/dropped", test_dropped);
    g_test_add_func("/session/check-while-stopped", test_check_while_stopped);
    g_test_add_func("/session/stranger", test_stranger);
    g_test_add_func("/session/descriptors-return", test_descriptors_return);
    return g_test_run();
}
