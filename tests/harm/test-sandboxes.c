/* Seccomp filters and namespaces: the program comes to no harm, and each process is checked or listed. */
#include "harm.h"

#include <sys/syscall.h>

#define NUMBER(call) G_STRINGIFY(SYS_##call)

typedef struct {
    const char *name;
    const char *how, *calls, *then; /* see programs/filtered.c */
    int status;
} Filtered;

static const Filtered filtered[] = {
    {"fork-without-socket", "prctl", NUMBER(socket), "fork", 23},
    {"fork-with-failing-socket", "with-error", NUMBER(socket), "fork", 23},
    {"fork-without-ppoll", "seccomp", NUMBER(ppoll), "fork", 23},
    {"fork-without-socket-or-open", "prctl", NUMBER(socket) "," NUMBER(openat), "fork", 125},
    {"fork-without-mremap", "seccomp", NUMBER(mremap), "fork", 125},
    {"fork-without-internet", "seccomp", "internet", "fork", 23},
    {"fork-from-free-thread", "other-thread", NUMBER(socket), "fork", 23},
    {"exec-from-free-thread", "other-thread", NUMBER(socket), "exec", 125},
    {"exec-without-socket", "prctl", NUMBER(socket), "fork-exec", 125},
    {"exec-without-mincore", "prctl", NUMBER(mincore), "exec", 125},
    {"exec-without-sigaltstack", "prctl", NUMBER(sigaltstack), "exec", 23},
    {"system-without-socket", "prctl", NUMBER(socket), "system", 125},
    {"system-without-sigaltstack", "prctl", NUMBER(sigaltstack), "system", 23},
    {"alone-without-socket", "prctl", NUMBER(socket), "", 23},
    {"alone-without-clock", "prctl", NUMBER(clock_gettime), "", 23},
    {"alone-without-futex", "prctl", NUMBER(futex), "", 125},
    {"signal-with-failing-sigprocmask", "with-error", NUMBER(rt_sigprocmask), "signal", 23},
    {"thread-without-prctl", "seccomp", NUMBER(prctl), "thread", 23},
    {"strict", "strict", "", "", 125},
};

static void test_filtered(gconstpointer data)
{
    const Filtered *test = data;
    const char *const *command =
        ARGS(PROGRAM("filtered"), test->how, test->calls, test->then, PROGRAM("echo"));
    g_autofree char *alone = scratch_spawn(0, command);
    g_autoptr(CliRun) run = cli_run(NULL, command);
    g_assert_cmpstr(run->out, ==, alone);
    cli_assert_status(run, test->status);
    if (test->status == 125)
        cli_assert_contains(run->err, "seccomp");
    g_assert_false(g_regex_match_simple("(process|pid) 0", run->err, 0, 0));
}

static void assert_sandboxed(const char *sandbox, const char *command, int status)
{
    g_autofree char *script = g_strconcat(sandbox, " ", command, "; exit $?", NULL);
    g_autofree char *works = scratch_shell(0, "bwrap --unshare-all --ro-bind / / true && echo yes || true");
    if (!works[0]) {
        g_test_skip("bwrap cannot make namespaces here");
        return;
    }
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("sh", "-c", script));
    cli_assert_status(run, status);
}

#define OPEN_SANDBOX "bwrap --unshare-all --clearenv --ro-bind / /"

/* As for GTK's image loaders: neither the helper nor the socket is to be seen. */
#define CLOSED_SANDBOX                                                                                       \
    "bwrap --unshare-all --clearenv --die-with-parent --dev /dev --ro-bind /usr /usr --ro-bind-try /lib "    \
    "/lib "                                                                                                  \
    "--ro-bind-try /lib64 /lib64 "                                                                           \
    "--ro-bind '" PROGRAMS_DIR "' /programs"

static void test_open_sandbox(void)
{
    assert_sandboxed(OPEN_SANDBOX, "/bin/sh -c 'echo | cat'", 0);
    assert_sandboxed(OPEN_SANDBOX, "'" PROGRAMS_DIR "/echo'", 23);
}

static void test_closed_sandbox(void)
{
    assert_sandboxed(CLOSED_SANDBOX, "true", 0);
    assert_sandboxed(CLOSED_SANDBOX, "/programs/echo", 125);
    assert_sandboxed(CLOSED_SANDBOX, "/usr/bin/env /programs/echo", 125);
}

/* A system library's own service may be able to start programs, and is still not the user's. */
static void test_service_in_sandbox(void)
{
    assert_sandboxed(CLOSED_SANDBOX, "$(git --exec-path)/git version", 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(filtered); i++) {
        g_autofree char *path = g_strconcat("/sandboxes/seccomp/", filtered[i].name, NULL);
        g_test_add_data_func(path, &filtered[i], test_filtered);
    }
    g_test_add_func("/sandboxes/bwrap/open", test_open_sandbox);
    g_test_add_func("/sandboxes/bwrap/closed", test_closed_sandbox);
    g_test_add_func("/sandboxes/bwrap/service", test_service_in_sandbox);
    return g_test_run();
}
