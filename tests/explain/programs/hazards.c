/* Each case does something that a tracer could spoil, while a block of its own is followed. */
#define _GNU_SOURCE
#include "../../support/processor.h"
#include "common.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEN(code) code code code code code code code code code code

char *volatile kept;
static int ends[2];
static pthread_t main_thread;
static atomic_int is_over, n_traps;

static NOINLINE void keep(void)
{
    kept = strdup("kept in a global");
}

/* Stops the process, without changing who holds the block. */
static void touch(void)
{
    kept = kept;
}

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    main_thread = pthread_self();
    if (pthread_create(&thread, NULL, run, NULL) != 0)
        abort();
    return thread;
}

static void count_trap(int number)
{
    n_traps++;
}

static void mask_trap(int how)
{
    sigset_t trap;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    pthread_sigmask(how, &trap, NULL);
}

#ifdef __x86_64__
static void flags(void)
{
    char *held = strdup("held while the flags are saved");
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushf; nop; popf; lea 128(%%rsp), %%rsp" : : : "cc");
    puts(held);
}

static void own_steps(void)
{
    signal(SIGTRAP, count_trap);
    keep();
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushf; pushf; orl $256, (%%rsp); popf; nop; nop; popf;"
                     "lea 128(%%rsp), %%rsp"
                     :
                     :
                     : "cc");
    printf("%d traps\n", n_traps);
    kept = NULL;
}
#else
/* The store fails if anything stops the thread after the load. */
static void exclusive(void)
{
    char *held = strdup("held across an exclusive access");
    static long count;
    __asm__ volatile("1: ldxr x9, %0\nadd x9, x9, 1\nstxr w10, x9, %0\ncbnz w10, 1b"
                     : "+Q"(count)
                     :
                     : "x9", "x10");
    printf("%s: %ld\n", held, count);
}

static void exclusive_store(void)
{
    keep();
    __asm__ volatile("1: ldxr x9, %0\nstxr w10, xzr, %0\ncbnz w10, 1b\nmov x9, 0"
                     : "+Q"(kept)
                     :
                     : "x9", "x10");
}
#endif

static void pending_trap(void)
{
    signal(SIGTRAP, count_trap);
    keep();
    mask_trap(SIG_BLOCK);
    raise(SIGTRAP);
    touch();
    printf("%d traps\n", n_traps);
    mask_trap(SIG_UNBLOCK);
    printf("%d traps\n", n_traps);
    kept = NULL;
}

/* These end the second run, while its block is followed. */
static void raised_trap(void)
{
    keep();
    touch();
    if (mkdir("first-run", 0700) != 0)
        raise(SIGTRAP);
    kept = NULL;
}

static void blocked_trap(void)
{
    keep();
    touch();
    mask_trap(SIG_BLOCK);
    if (mkdir("first-run", 0700) != 0)
        FORCED_TRAP();
    kept = NULL;
}

enum { PIPE_SIZE = 65536 };
static char bytes[2 * PIPE_SIZE];

static void drain(int number)
{
    USE(read(ends[0], bytes, PIPE_SIZE));
}

static void *signal_writer(void *unused)
{
    for (int queued = 0; queued < PIPE_SIZE; usleep(1000))
        ioctl(ends[0], FIONREAD, &queued);
    pthread_kill(main_thread, SIGUSR1);
    return NULL;
}

static void short_write(void)
{
    USE(pipe(ends));
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    signal(SIGUSR1, drain);
    pthread_t thread = start(signal_writer);
    keep();
    printf("wrote %zd\n", write(ends[1], bytes, sizeof bytes));
    pthread_join(thread, NULL);
    kept = NULL;
}

/* The signal wakes the main thread, and this one takes it. */
static void *send_ignored_signals(void *unused)
{
    for (int i = 0; i < 100; i++) {
        touch();
        usleep(500);
        kill(getpid(), SIGWINCH);
        touch();
    }
    USE(write(ends[1], "", 1));
    return NULL;
}

static void ignored_signals(void)
{
    USE(pipe(ends));
    int waiter = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    epoll_ctl(waiter, EPOLL_CTL_ADD, ends[0], &event);
    keep();
    pthread_t thread = start(send_ignored_signals);
    printf("epoll_wait gave %d\n", epoll_wait(waiter, &event, 1, -1));
    pthread_join(thread, NULL);
    kept = NULL;
}

static void *outlive_main(void *unused)
{
    pthread_join(main_thread, NULL);
    touch();
    kept = NULL;
    puts("outlived");
    exit(0);
}

static void main_ends(void)
{
    keep();
    start(outlive_main);
    pthread_exit(NULL);
}

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
}

static void *leave(void *unused)
{
    touch();
    pthread_exit(NULL);
}

static void *churn_threads(void *unused)
{
    while (!is_over) {
        pthread_t sleeper = start(sleep_for_ever), leaver = start(leave);
        pthread_cancel(sleeper);
        pthread_join(sleeper, NULL);
        pthread_join(leaver, NULL);
    }
    return NULL;
}

static void *churn_processes(void *unused)
{
    char *arguments[] = {"/bin/true", NULL};
    for (int i = 0; i < 8; i++) {
        pid_t child = i % 4 == 0 ? fork() : i % 4 == 1 ? vfork() : -1;
        if (child == 0)
            _exit(execv(arguments[0], arguments));
        if (i % 4 == 2)
            posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ);
        int status = -1;
        if (child > 0)
            waitpid(child, &status, 0);
        printf("child %d gave %d\n", i, child > 0 ? status : system("exit 3"));
        fflush(stdout);
    }
    return NULL;
}

static void churn(void)
{
    keep();
    pthread_t first = start(churn_threads), second = start(churn_threads);
    pthread_join(start(churn_processes), NULL);
    is_over = 1;
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    kept = NULL;
}

/* By an instruction of its own, so that the helper does not know. */
static void *replace_program(void *unused)
{
    char *arguments[] = {"/bin/echo", "replaced", NULL};
    bare_syscall(SYS_execve, (long)arguments[0], (long)arguments, 0);
    abort();
}

/* The first run leaves a mark, so that it can still be checked. */
static int is_second_run(void)
{
    return mkdir("mark", 0700) != 0;
}

static void bare_exec(void)
{
    int is_second = is_second_run();
    keep();
    if (is_second)
        pthread_join(start(replace_program), NULL);
    kept = NULL;
}

static void undumpable(void)
{
    prctl(PR_SET_DUMPABLE, !is_second_run());
    keep();
    kept = NULL;
}

static void *open_fifo_late(void *unused)
{
    usleep(200 * 1000);
    touch();
    close(open("fifo", O_WRONLY));
    return NULL;
}

/* The main thread cannot be stopped until the other one has gone on. */
static void slow_spawn(void)
{
    mkfifo("fifo", 0600);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "fifo", O_RDONLY, 0);
    keep();
    pthread_t thread = start(open_fifo_late);
    pid_t child;
    posix_spawn(&child, "/bin/true", &actions, NULL, (char *[]){"true", NULL}, environ);
    waitpid(child, NULL, 0);
    pthread_join(thread, NULL);
    posix_spawn_file_actions_destroy(&actions);
    kept = NULL;
}

/* The file "progress" shows how far the steps have come. */
static void stepped(void)
{
    int file = open("progress", O_RDWR);
    volatile int *progress = mmap(NULL, sizeof *progress, PROT_WRITE, MAP_SHARED, file, 0);
    *progress = 0;
    printf("ready %d\n", getpid());
    fflush(stdout);
    int *sum = calloc(1, sizeof *sum);
    TEN(TEN(TEN(*progress = ++*sum;)))
    printf("sum %d\n", *sum);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
#ifdef __x86_64__
        {"flags", flags},
        {"own-steps", own_steps},
#else
        {"exclusive", exclusive},
        {"exclusive-store", exclusive_store},
#endif
        {"pending-trap", pending_trap},
        {"raised-trap", raised_trap},
        {"blocked-trap", blocked_trap},
        {"short-write", short_write},
        {"ignored-signals", ignored_signals},
        {"main-ends", main_ends},
        {"churn", churn},
        {"bare-exec", bare_exec},
        {"undumpable", undumpable},
        {"slow-spawn", slow_spawn},
        {"stepped", stepped},
    };
    return RUN_CASE(cases, argv[1]);
}
