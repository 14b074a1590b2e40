/* Checks of a program that runs on: every one of them must give the same verdict. */
#include "record/session.h"
#include "verdicts.h"

#include <pty.h>
#include <termios.h>
#include <unistd.h>

typedef struct {
    LsSession *session;
    int terminal;
} Running;

/* Returns once the program has written a line. */
static Running start(const char *const *command)
{
    Running running;
    g_autoptr(LsRunOptions) options = ls_run_options_new();
    options->command = g_strdupv((char **)command);
    g_assert_no_errno(openpty(&running.terminal, &options->terminal_fd, NULL, NULL, NULL));
    g_autoptr(GError) error = NULL;
    running.session = ls_session_start(options, &error);
    g_assert_no_error(error);
    close(options->terminal_fd);
    for (char byte = 0; byte != '\n';)
        g_assert_cmpint(read(running.terminal, &byte, 1), ==, 1);
    return running;
}

static void finish(Running running)
{
    g_assert_cmpint(write(running.terminal, &(char){CEOF}, 1), ==, 1);
    while (!ls_session_is_finished(running.session))
        g_main_context_iteration(NULL, TRUE);
    g_object_unref(running.session);
    close(running.terminal);
}

/* Returns the bytes that are lost or possibly lost. */
static guint64 check(Running running)
{
    g_autoptr(GError) error = NULL;
    ls_session_check(running.session, 1, FALSE, &error);
    g_assert_no_error(error);
    g_autoptr(LsSnapshot) snapshot = ls_session_snapshot(running.session);
    const LsCheck *result = ls_process_last_check(ls_snapshot_find_process(snapshot, 1));
    for (guint i = 0; i < result->blind_spots->len; i++)
        g_test_message("%s", (char *)result->blind_spots->pdata[i]);
    g_assert_true(result->complete);
    return result->totals[LS_VERDICT_LOST].bytes + result->totals[LS_VERDICT_INDIRECT].bytes +
           result->totals[LS_VERDICT_POSSIBLE].bytes;
}

static void assert_every_check(const char *const *command, guint64 lost_bytes, guint checks)
{
    Running running = start(command);
    for (guint i = 0; i < checks; i++)
        g_assert_cmpuint(check(running), ==, lost_bytes);
    finish(running);
}

static guint many_checks(void)
{
    return g_test_thorough() ? 1000 : 40;
}

#ifdef __x86_64__
#define REGISTERS "rax", "r11", "r15", "xmm", "ymm", "red-zone"
#define LACKS(place) (g_str_equal(place, "ymm") && !__builtin_cpu_supports("avx"))
#else
#include <sys/auxv.h>
#define REGISTERS "x0", "x18", "x30", "v31", "z31", "tagged"
#define LACKS(place) (g_str_equal(place, "z31") && !(getauxval(AT_HWCAP) & HWCAP_SVE))
#endif

static void test_register(gconstpointer place)
{
    if (LACKS(place))
        g_test_skip("The processor lacks such vectors.");
    else
        assert_every_check(ARGS(program("in-register"), place), 0, many_checks());
}

static void test_below_red_zone(void)
{
    assert_every_check(ARGS(program("in-register"), "dead"), BLOCK_SIZE, 3);
}

static void test_busy(gconstpointer name)
{
    assert_every_check(ARGS(program(name), "held"), 0, many_checks());
    assert_every_check(ARGS(program(name), "dropped"), BLOCK_SIZE, 5);
}

static void test_waiting(gconstpointer call)
{
    const char *const *builds = ARGS("lose-and-wait", "lose-and-wait-O2");
    for (const char *const *build = builds; *build; build++) {
        Running running = start(ARGS(program(*build), call));
        /* It has said that it is ready, but may not have reached the call. */
        gint64 deadline = g_get_monotonic_time() + 20 * G_TIME_SPAN_SECOND;
        while (check(running) < 10 * BLOCK_SIZE && g_get_monotonic_time() < deadline)
            g_usleep(20000);
        g_assert_cmpuint(check(running), ==, 10 * BLOCK_SIZE);
        finish(running);
    }
}

static void test_libcs_own_buffer(void)
{
    assert_every_check(ARGS(program("long-word")), 0, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cases("/running/register", ARGS(REGISTERS), test_register);
    g_test_add_func("/running/below-red-zone", test_below_red_zone);
    add_cases("/running/busy",
              ARGS("in-many-threads", "in-many-threads-O2", "while-allocating", "while-allocating-O2"),
              test_busy);
    add_cases("/running/waiting",
              ARGS("fgets", "getchar", "getline", "scanf", "read", "poll", "sleep", "usleep", "condition"),
              test_waiting);
    g_test_add_func("/running/libcs-own-buffer", test_libcs_own_buffer);
    return g_test_run();
}
