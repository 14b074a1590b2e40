/* The app is paused or killed; the terminal; other users and install folders. */
#include "harm.h"

#include "config.h"

#include "preload/protocol.h"
#include "process/proc-files.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(CliRun *run, char order)
{
    g_autofree char *answer = g_strdup_printf("worked %c", order);
    cli_send(run, (char[]){order, '\0'});
    /* Not cli_wait_for(), which gives up once the CLI has gone. */
    g_autofree char *path = g_build_filename(run->folder, "out", NULL);
    char *out = NULL;
    AWAIT((g_free(out), g_file_get_contents(path, &out, NULL, NULL)) && strstr(out, answer));
    g_free(out);
}

/* Leaves the app paused while it holds the program stopped. */
static void pause_in_check(CliRun *run, int pid)
{
    int app = (int)g_ascii_strtoll(g_subprocess_get_identifier(run->cli), NULL, 10);
    for (;;) {
        AWAIT(state_of(pid) == 't');
        kill(app, SIGSTOP);
        AWAIT(state_of(app) == 'T');
        if (state_of(pid) == 't')
            return;
        kill(app, SIGCONT);
    }
}

static void test_app_killed(gconstpointer in_check)
{
    g_autoptr(CliRun) run = cli_start(ARGS(in_check, "0.1"), ARGS(PROGRAM("worker"), "64"));
    int pid = await_word(run, "ready");
    if (in_check)
        pause_in_check(run, pid);
    g_subprocess_force_exit(run->cli);
    work(run, 'a');
    int supervisor = ls_parent_pid(pid);
    g_autofree char *script =
        g_strdup_printf("grep -z ^LEAKSCOPE_SOCKET= /proc/%d/environ | cut -zd= -f2", pid);
    g_autofree char *socket = scratch_shell(0, script);
    g_assert_true(g_file_test(socket, G_FILE_TEST_EXISTS));
    cli_finish(run);
    AWAIT(has_ended(pid) && has_ended(supervisor));
    g_assert_false(g_file_test(socket, G_FILE_TEST_EXISTS));
}

static void test_app_paused_briefly(void)
{
    g_autoptr(CliRun) run = cli_start(ARGS("--check-every", "0.1"), ARGS(PROGRAM("worker"), "64"));
    int pid = await_word(run, "ready");
    pause_in_check(run, pid);
    AWAIT(state_of(pid) != 't');
    g_subprocess_send_signal(run->cli, SIGCONT);
    work(run, 'a');
    cli_finish(run);
    cli_assert_status(run, 23);
    assert_lost_only(run->process, LOST_BYTES);
    g_assert_cmpint(sum_sites(run->process, "churn", "allocations"), ==, 200000);
}

static void test_supervisor_paused(void)
{
    g_autoptr(CliRun) run =
        cli_start(NULL, ARGS("sh", "-c", "echo ready $$; read l; /bin/true; \"$0\" word", PROGRAM("echo")));
    int supervisor = ls_parent_pid(await_word(run, "ready"));
    kill(supervisor, SIGSTOP);
    AWAIT(state_of(supervisor) == 'T');
    cli_send(run, "\n");
    cli_finish(run);
    cli_assert_status(run, 23);
    assert_lost_only(only_process_named(run, "echo"), LOST_BYTES);
}

static void test_both_paused_in_check(void)
{
    g_autoptr(CliRun) run = cli_start(ARGS("--check-every", "0.1"), ARGS(PROGRAM("worker"), "64"));
    int pid = await_word(run, "ready");
    pause_in_check(run, pid);
    kill(ls_parent_pid(pid), SIGSTOP);
    AWAIT(state_of(pid) != 't');
    g_subprocess_send_signal(run->cli, SIGCONT);
    cli_finish(run);
    cli_assert_status(run, 23);
}

/* One waits for room for its events, and the other for leave to start a child. */
static void test_app_paused_for_long(void)
{
    CliRun *runs[] = {
        cli_start(NULL, ARGS(PROGRAM("worker"))),
        cli_start(NULL, ARGS("sh", "-c",
                             "echo ready $$; read l; for i in $(seq 99); do /bin/true; done; echo worked a")),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(runs); i++) {
        await_word(runs[i], "ready");
        g_subprocess_send_signal(runs[i]->cli, SIGSTOP);
        AWAIT(state_of((int)g_ascii_strtoll(g_subprocess_get_identifier(runs[i]->cli), NULL, 10)) == 'T');
        cli_send(runs[i], "a\n");
    }
    for (gsize i = 0; i < G_N_ELEMENTS(runs); i++) {
        cli_wait_for(runs[i], "worked a");
        g_subprocess_send_signal(runs[i]->cli, SIGCONT);
        cli_finish(runs[i]);
        cli_assert_contains(cli_string(runs[i]->process, "problem"), "paused for so long");
        cli_assert_status(runs[i], 125);
        cli_run_free(runs[i]);
    }
}

static int find_session_thread(int app)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", app);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *entry; (entry = g_dir_read_name(threads));) {
        int tid = (int)g_ascii_strtoll(entry, NULL, 10);
        g_autofree char *name = ls_read_proc_file(app, tid, "comm");
        if (g_strcmp0(name, "session\n") == 0)
            return tid;
    }
    g_assert_not_reached();
}

/* Only the thread that answers greetings is held, as if by a long queue of them. */
static void test_app_slow_to_answer(void)
{
    g_autoptr(CliRun) run =
        cli_start(NULL, ARGS("sh", "-c", "echo ready $$; read l; \"$0\" word; exit", PROGRAM("echo")));
    await_word(run, "ready");
    int thread = find_session_thread((int)g_ascii_strtoll(g_subprocess_get_identifier(run->cli), NULL, 10));
    g_assert_no_errno(ptrace(PTRACE_SEIZE, thread, 0, 0));
    /* In poll it holds no lock that the other threads could come to wait for. */
    AWAIT(state_of(thread) == 'S');
    g_assert_no_errno(ptrace(PTRACE_INTERRUPT, thread, 0, 0));
    AWAIT(state_of(thread) == 't');
    cli_send(run, "\n");
    g_usleep((LS_PATIENCE_SECONDS + 2UL) * G_USEC_PER_SEC);
    g_assert_no_errno(ptrace(PTRACE_DETACH, thread, 0, 0));
    cli_finish(run);
    cli_assert_status(run, 23);
    assert_lost_only(only_process_named(run, "echo"), LOST_BYTES);
}

typedef struct {
    int master;
    GString *screen;
} Terminal;

static gboolean shows(Terminal *terminal, const char *text)
{
    char bytes[4096];
    for (gssize count; (count = read(terminal->master, bytes, sizeof bytes)) > 0;)
        g_string_append_len(terminal->screen, bytes, count);
    const char *found = strstr(terminal->screen->str, text);
    if (found)
        g_string_erase(terminal->screen, 0, found - terminal->screen->str + (gssize)strlen(text));
    return found != NULL;
}

static void type(Terminal *terminal, const char *keys, const char *answer)
{
    g_assert_cmpint(write(terminal->master, keys, strlen(keys)), ==, (gssize)strlen(keys));
    AWAIT(shows(terminal, answer));
}

static void test_terminal(void)
{
    g_autoptr(GString) screen = g_string_new(NULL);
    Terminal terminal = {-1, screen};
    pid_t shell = forkpty(&terminal.master, NULL, NULL, NULL);
    if (shell == 0) {
        for (int number = 1; number < NSIG; number++)
            signal(number, SIG_DFL);
        setenv("PS1", "prompt>", TRUE);
        execlp("sh", "sh", "-i", "-s", cli_path(), PROGRAM("terminal"), NULL);
        _exit(127);
    }
    fcntl(terminal.master, F_SETFL, O_NONBLOCK);
    type(&terminal, "\"$1\" run -- \"$2\"\n", "ready");
    type(&terminal, "one\n", "foreground one");
    type(&terminal, "\x1a", "prompt>");
    type(&terminal, "fg\ntwo\n", "foreground two");
    type(&terminal, "suspend\n", "prompt>");
    type(&terminal, "fg\n", "foreground suspend");
    type(&terminal, "\x03", "Lost: 77 bytes in 1 block");
    type(&terminal, "echo status $?; exit\n", "status 130");
    g_assert_cmpint(waitpid(shell, NULL, 0), ==, shell);
    close(terminal.master);
}

/* Installs the parts that a run needs under a folder, with a link to the CLI at its top. */
#define COPY_TO(folder)                                                                                      \
    "here=" folder "; chmod 755 .; install -Dt \"$here" LS_PRIVATE_LIBDIR "\" '" BUILD_DIR                   \
    "'/{preload/libleakscope-preload.so,app/process/supervisor/leakscope-supervisor}; "                      \
    "install -Dt \"$here" LS_BINDIR "\" \"$CLI\"; ln -s '." LS_BINDIR "/leakscope-cli' \"$here\"; "          \
    "cp '" PROGRAMS_DIR "'/{echo,launch,untraceable} \"$here\"; "

#define AS_USER "$(test $(id -u) != 0 || echo setpriv --reuid=65534 --regid=65534 --clear-groups) "

static void assert_script_says(int status, const char *script, const char *words)
{
    g_autofree char *out = scratch_shell(status, script);
    cli_assert_contains(out, words);
    g_assert_null(strstr(out, "ld.so"));
}

static void test_odd_folder(void)
{
    assert_script_says(
        23,
        COPY_TO("\"$PWD/a b:$(printf '\\377')\"") "\"$here/leakscope-cli\" run --no-default-suppressions -- "
                                                  "sh -c '\"$0\"; true' \"$here/echo\" 2>&1",
        "Lost: 77 bytes in 1 block");
}

static void test_ordinary_user(void)
{
    assert_script_says(23,
                       COPY_TO("own") AS_USER
                       "own/leakscope-cli run --no-default-suppressions -- sh -c 'own/echo; true' 2>&1",
                       "Lost: 77 bytes in 1 block");
    assert_script_says(
        125, AS_USER "own/leakscope-cli run --no-default-suppressions -- own/untraceable undumpable 2>&1",
        "refused to let Leakscope stop the program");
    assert_script_says(
        125,
        AS_USER
        "own/leakscope-cli run --no-default-suppressions -- own/launch fork-undumpable /bin/true 2>&1",
        "refused to let Leakscope stop the program");
}

static void test_helper_unreadable(void)
{
    assert_script_says(125,
                       COPY_TO("own") "own/leakscope-cli run --no-default-suppressions -- sh -c 'rm "
                                      "\"own" LS_PRIVATE_LIBDIR "\"/*.so; own/echo' 2>&1",
                       "could not reach Leakscope");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/surroundings/app-killed", NULL, test_app_killed);
    g_test_add_data_func("/surroundings/app-killed-in-check", "--check-every", test_app_killed);
    g_test_add_func("/surroundings/supervisor-paused", test_supervisor_paused);
    g_test_add_func("/surroundings/both-paused-in-check", test_both_paused_in_check);
    g_test_add_func("/surroundings/app-paused-briefly", test_app_paused_briefly);
    g_test_add_func("/surroundings/app-paused-for-long", test_app_paused_for_long);
    g_test_add_func("/surroundings/app-slow-to-answer", test_app_slow_to_answer);
    g_test_add_func("/surroundings/terminal", test_terminal);
    scratch_add_test("/surroundings/odd-folder", test_odd_folder);
    scratch_add_test("/surroundings/ordinary-user", test_ordinary_user);
    scratch_add_test("/surroundings/helper-unreadable", test_helper_unreadable);
    return g_test_run();
}
