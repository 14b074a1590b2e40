/* Fails if sampling changes anything about its sleeps, signals or timers. */
#include "program.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 1 << 20, MESSAGES = 50 };

static volatile sig_atomic_t caught[NSIG];
static char message[MESSAGE_BYTES];

static void count_signal(int number)
{
    caught[number]++;
}

static void sleep_in_every_way(void)
{
    int epoll = epoll_create1(0);
    for (int i = 0; i < 50; i++) {
        work(1);
        long start = microseconds_by(CLOCK_MONOTONIC);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL) == 0);
        CHECK(poll(NULL, 0, 1) == 0);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1000}) == 0);
        CHECK(epoll_wait(epoll, &(struct epoll_event){0}, 1, 1) == 0);
        CHECK(microseconds_by(CLOCK_MONOTONIC) - start >= 4000);
    }
}

static void *drain(void *descriptor)
{
    char part[4096];
    while (read(*(int *)descriptor, part, sizeof part) > 0)
        continue;
    return NULL;
}

static void write_whole_messages(void)
{
    int ends[2];
    pthread_t reader;
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, drain, &ends[0]) == 0);
    for (int i = 0; i < MESSAGES; i++)
        CHECK(write(ends[1], message, sizeof message) == sizeof message);
    /* With a second thread, libc needs its own signal for each of these. */
    CHECK(setuid(getuid()) == 0);
    CHECK(pthread_cancel(reader) == 0 && pthread_join(reader, NULL) == 0);
}

static void use_own_timers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
        signal(number, count_signal);
    }
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 20000}, NULL) == 0);
    while (!caught[SIGPROF])
        work(1);
    /* It repeats, in case the first comes before the pause. */
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 30000}, {0, 30000}}, NULL) == 0);
    CHECK(pause() == -1 && caught[SIGALRM]);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    for (int number = 1; number < NSIG; number++)
        CHECK(number == SIGALRM || caught[number] == (number == SIGPROF));
}

static void wait_for_any_signal(void)
{
    sigset_t all, pending;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    CHECK(sigprocmask(-1, &all, NULL) == -1 && errno == EINVAL);
    work(50);
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){.tv_nsec = 20000000}) == -1 && errno == EAGAIN);
}

int main(void)
{
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    sleep_in_every_way();
    write_whole_messages();
    use_own_timers();
    wait_for_any_signal();
    return 0;
}
