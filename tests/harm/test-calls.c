/* Checks leave the program's system calls as they would be without them. */
#include "harm.h"

enum { STATUS_UNSUPPORTED = 77 };

/* `name` is MODE/CALL. The programs print how many bytes they lost. */
static void run_checked(const char *program, const char *name)
{
    g_auto(GStrv) words = g_strsplit(name, "/", 2);
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program, words[0], words[1]));
    if (run->status == STATUS_UNSUPPORTED) {
        g_test_skip("The kernel refuses io_uring.");
        return;
    }
    cli_assert_status(run, 23);
    gint64 bytes = g_ascii_strtoll(run->out, NULL, 10);
    cli_assert_total(run->process, "lost", bytes, 1 + bytes - LOST_BYTES);
}

static void test_wait(gconstpointer name)
{
    run_checked(PROGRAM("waits"), name);
}

static void test_transfer(gconstpointer name)
{
    run_checked(PROGRAM("transfers"), name);
}

static void test_program(gconstpointer name)
{
    g_autofree char *path = g_build_filename(PROGRAMS_DIR, name, NULL);
    cli_run_free(run_unnoticed(NULL, ARGS(path)));
}

static void test_in_container(gconstpointer name)
{
    g_autofree char *path = g_build_filename(PROGRAMS_DIR, name, NULL);
    g_free(scratch_spawn(
        23, ARGS(PROGRAM("deny-pidfd-getfd"), cli_path(), "run", "--", path, "leaking", "recv")));
}

static void add_in_both_modes(const char *group, const char *const *calls, GTestDataFunc test)
{
    for (; *calls; calls++) {
        g_autofree char *clean = g_strconcat("clean/", *calls, NULL),
                        *leaking = g_strconcat("leaking/", *calls, NULL);
        add_each(group, ARGS(g_intern_string(clean), g_intern_string(leaking)), test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_in_both_modes("/calls/wait/",
                      ARGS("sleep", "poll", "epoll_wait", "sigtimedwait", "recv", "splice", "preadv2",
                           "connect", "terminal", "io_uring", "io_uring-submit"),
                      test_wait);
    add_in_both_modes("/calls/transfer/",
                      ARGS("read", "recv", "recvmsg", "write", "writev", "pwritev2", "send", "sendmsg",
                           "sendmmsg", "sendfile", "splice", "random", "alarm"),
                      test_transfer);
    add_each("/calls/wait/", ARGS("clean/low-water-mark"), test_wait);
    add_each("/calls/", ARGS("second-wait", "sleeper"), test_program);
    add_each("/calls/in-container/", ARGS("waits", "transfers"), test_in_container);
    return g_test_run();
}
