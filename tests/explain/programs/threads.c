/* Blocks that go from one thread to another, in programs that use signals too. */
#include "../../support/processor.h"
#include "common.h"

#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
char *mailbox;
static volatile int yes = 1;
static volatile sig_atomic_t n_traps;

static NOINLINE void post(char *letter)
{
    pthread_mutex_lock(&lock);
    mailbox = letter;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
}

static NOINLINE char *collect(void)
{
    pthread_mutex_lock(&lock);
    while (!mailbox)
        pthread_cond_wait(&changed, &lock);
    char *letter = mailbox;
    mailbox = NULL;
    pthread_mutex_unlock(&lock);
    return letter;
}

static NOINLINE int read_mail(void)
{
    char *received = collect();
    puts(received);
    return yes; // @handed-over @blocked
}

static void *reader(void *unused)
{
    USE(read_mail());
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    printf("SIGTRAP is %s\n", sigismember(&blocked, SIGTRAP) ? "blocked" : "open");
    return NULL;
}

static NOINLINE void write_letter(void)
{
    char *letter = strdup("dear thread");
    post(letter);
    USE(0);
}

static void handed_over(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, reader, NULL);
    write_letter();
    pthread_join(thread, NULL);
}

static void count_trap(int number)
{
    n_traps++;
}

/* The kernel takes the handler away when a trap fires in a thread that blocks the signal. */
static void blocked(void)
{
    sigset_t all, before;
    sigfillset(&all);
    signal(SIGTRAP, count_trap);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    handed_over();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    raise(SIGTRAP);
    printf("%d traps\n", n_traps);
}

static void *work(void *job)
{
    puts(job);
    return (void *)(long)yes; // @thread-argument
}

static void thread_argument(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, strdup("a job"));
    pthread_join(thread, NULL);
}

static NOINLINE int trap_twice(void)
{
    char *held = strdup("held across traps");
    TRAP();
    raise(SIGTRAP);
    printf("%d traps, %s\n", n_traps, held);
    return yes; // @own-traps
}

static void own_traps(void)
{
    signal(SIGTRAP, count_trap);
    USE(trap_twice());
}

static NOINLINE int add_up(void)
{
    unsigned *sum = calloc(1, sizeof *sum);
#pragma GCC unroll 200
    for (int i = 0; i < 200; i++) {
        *sum += yes;
        USE(sum);
    }
    printf("%u\n", *sum);
    return yes; // @timer
}

static void timer(void)
{
    signal(SIGALRM, count_trap);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
    USE(add_up());
}

static void *wait_quietly(void *unused)
{
    struct epoll_event event;
    printf("epoll_wait gave %d\n", epoll_wait(epoll_create1(0), &event, 1, 700));
    return NULL;
}

static void sleeper(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_quietly, NULL);
    usleep(20 * 1000);
    mailbox = strdup("dropped while another thread sleeps");
    pthread_join(thread, NULL);
    mailbox = NULL; // @sleeper
    USE(0);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        {"handed-over", handed_over}, {"blocked", blocked}, {"thread-argument", thread_argument},
        {"own-traps", own_traps},     {"timer", timer},     {"sleeper", sleeper}};
    return RUN_CASE(cases, argv[1]);
}
