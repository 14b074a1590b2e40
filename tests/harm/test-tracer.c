/* The tracer alone, on a process that no supervisor has started. */
#include "harm.h"

#include "process/tracer.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECRET "protected"

typedef struct {
    LsSupervisor *supervisor;
    int pid, socket;
    char *page;
} Target;

/* It sleeps in recv until it is sent a 'q'. */
static void start(Target *target, gconstpointer unused)
{
    int ends[2];
    char byte = 0;
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
    target->page = mmap(NULL, sizeof SECRET, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(target->page, SECRET, sizeof SECRET);
    mprotect(target->page, sizeof SECRET, PROT_NONE);
    target->socket = ends[1];
    if (!(target->pid = fork())) {
        close(ends[1]);
        prctl(PR_SET_PTRACER, getppid());
        while (byte != 'q' && write(ends[0], &byte, 1) == 1 && recv(ends[0], &byte, 1, 0) == 1)
            continue;
        _exit(byte != 'q');
    }
    close(ends[0]);
    g_assert_cmpint(read(target->socket, &byte, 1), ==, 1);
    AWAIT(state_of(target->pid) == 'S');
    target->supervisor = ls_supervisor_start(NULL, NULL);
}

static void end(Target *target, gconstpointer unused)
{
    int status, supervisor = ls_supervisor_get_pid(target->supervisor);
    g_assert_cmpint(write(target->socket, "q", 1), ==, 1);
    g_assert_cmpint(waitpid(target->pid, &status, 0), ==, target->pid);
    g_assert_cmpint(status, ==, 0);
    close(target->socket);
    ls_supervisor_free(target->supervisor);
    AWAIT(has_ended(supervisor));
}

static LsStoppedThread stop(const Target *target, LsWaking waking)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) threads =
        ls_tracer_stop(target->supervisor, target->pid, &(LsLayout){0}, waking, &error);
    g_assert_no_error(error);
    /* ThreadSanitizer adds a thread of its own. */
    g_assert_cmpint(g_array_index(threads, LsStoppedThread, 0).tid, ==, target->pid);
    return g_array_index(threads, LsStoppedThread, 0);
}

static void test_read(Target *target, gconstpointer unused)
{
    char text[sizeof SECRET];
    stop(target, LS_WAKE_FEW);
    g_assert_cmpuint(ls_tracer_read(target->supervisor, (guintptr)target->page, text, sizeof text), ==,
                     sizeof text);
    g_assert_cmpstr(text, ==, SECRET);
    g_assert_cmpuint(ls_tracer_read(target->supervisor, 0, text, sizeof text), ==, 0);
    g_assert_cmpint(ls_tracer_resume(target->supervisor), ==, LS_HOLD_KEPT);
}

/* As after an exec that the helper did not see. A thread that was sent to the finisher would crash. */
static void test_helper_is_gone(Target *target, gconstpointer unused)
{
    const guint64 places[] = {(guintptr)target->page + sizeof(guint64), (guintptr)start};
    for (gsize i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(ls_tracer_stop(target->supervisor, target->pid,
                                     &(LsLayout){.transfer_finisher = places[i]}, LS_WAKE_ALL, &error));
        cli_assert_contains(error->message, "replaced");
    }
}

static void test_sleeper(Target *target, gconstpointer unused)
{
    LsStoppedThread asleep = stop(target, LS_WAKE_FEW);
    g_assert_true(state_of(target->pid) == 'S');
    g_assert_true(asleep.lacks_registers);
    g_assert_cmpint(ls_tracer_resume(target->supervisor), ==, LS_HOLD_KEPT);

    LsStoppedThread woken = stop(target, LS_WAKE_UNKNOWN);
    g_assert_true(state_of(target->pid) == 't');
    g_assert_false(woken.lacks_registers);
    g_assert_cmpuint(asleep.sp, ==, woken.sp);
    g_assert_cmpuint(asleep.pc, ==, woken.pc);
    g_assert_cmpuint(asleep.thread_pointer, ==, woken.thread_pointer);
    g_assert_cmpint(ls_tracer_resume(target->supervisor), ==, LS_HOLD_KEPT);
}

static void test_spoiled(Target *target, gconstpointer unused)
{
    char byte;
    stop(target, LS_WAKE_FEW);
    g_assert_cmpint(write(target->socket, "a", 1), ==, 1);
    g_assert_cmpint(read(target->socket, &byte, 1), ==, 1);
    g_assert_cmpint(ls_tracer_resume(target->supervisor), ==, LS_HOLD_SPOILED);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/tracer/read", Target, NULL, start, test_read, end);
    g_test_add("/tracer/sleeper", Target, NULL, start, test_sleeper, end);
    g_test_add("/tracer/spoiled", Target, NULL, start, test_spoiled, end);
    g_test_add("/tracer/helper-is-gone", Target, NULL, start, test_helper_is_gone, end);
    return g_test_run();
}
