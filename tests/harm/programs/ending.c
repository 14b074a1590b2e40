/* Keeps one block, loses another, and ends in the way that its argument names. */
#include "common.h"

#include <sys/resource.h>
#include <sys/syscall.h>

static void *volatile kept;

static void do_nothing(int number)
{
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void *overflow(void *depth)
{
    volatile char frame[1000] = {0};
    return (long)depth < 0 ? NULL : (char *)overflow((char *)depth + 1) + frame[0];
}

static void *outlive_main(void *main_thread)
{
    assert(pthread_join((pthread_t)main_thread, NULL) == 0);
    leakscope_check_now();
    return NULL;
}

static void end_by_call(const char *way)
{
    if (is(way, "_exit"))
        _exit(3);
    if (is(way, "_Exit"))
        _Exit(4);
    if (is(way, "quick_exit"))
        quick_exit(5);
    if (is(way, "exec"))
        execlp("sh", "sh", "-c", "exit 6", NULL);
    if (is(way, "syscall-exit"))
        syscall(SYS_exit_group, 7);
    if (is(way, "syscall-exec"))
        syscall(SYS_execve, "/bin/sh", (char *[]){"sh", "-c", "exit 8", NULL}, environ);
    if (is(way, "pthread_exit")) {
        start_thread(outlive_main, (void *)pthread_self());
        pthread_exit(NULL);
    }
}

static void end_by_signal(const char *way)
{
    if (is(way, "abort-handled"))
        signal(SIGABRT, do_nothing);
    if (strstr(way, "abort"))
        abort();
    if (is(way, "crash-handled"))
        signal(SIGSEGV, raise_again);
    if (strstr(way, "crash"))
        *(volatile int *)8 = 0; // NOLINT(clang-analyzer-core.NullDereference)
    if (is(way, "overflow-handled"))
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = _exit, .sa_flags = SA_ONSTACK}, NULL);
    if (strstr(way, "overflow") == way)
        overflow(NULL);
    if (is(way, "thread-overflow"))
        end_thread(start_thread(overflow, NULL));
    if (is(way, "realtime"))
        raise(SIGRTMAX);
    if (is(way, "failed-exec"))
        execlp("no-such-program", "no-such-program", NULL);
    say("ready");
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    kept = malloc(1000);
    lose(LOST_BYTES);
    end_by_call(argv[1]);
    end_by_signal(argv[1]);
}
