/* Blocks for good in five threads, each in its own way, until its input ends. */
#include "program.h"

#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

static volatile size_t room = 3000;

/* Leaves return addresses where the next call's variables will be. */
SEPARATE void litter(int depth)
{
    if (depth)
        litter(depth - 1);
    shown(&depth);
}

SEPARATE void in_poll(void)
{
    char unset[500];
    shown(unset);
    CHECK(poll(NULL, 0, -1) == 1);
}

SEPARATE void past_alloca(void)
{
    shown(alloca(room));
    CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1) == 1);
}

SEPARATE void in_realigned_frame(void)
{
    _Alignas(64) char aligned[64];
    shown(aligned);
    shown(alloca(room));
    CHECK(pause() == 0);
}

static void in_handler(int unused)
{
    pause();
    _exit(1);
}

SEPARATE void raises(void)
{
    CHECK(signal(SIGUSR1, in_handler) != SIG_ERR && raise(SIGUSR1) == 0);
}

SEPARATE void in_deadlock(void)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    CHECK(pthread_mutex_lock(&lock) == 0);
    CHECK(pthread_mutex_lock(&lock) == 0);
}

static void *run(void *function)
{
    litter(200);
    ((void (*)(void))function)();
    return shown(NULL);
}

int main(void)
{
    void (*const functions[])(void) = {in_poll, past_alloca, in_realigned_frame, raises, in_deadlock};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        CHECK(pthread_create(&(pthread_t){0}, NULL, run, functions[i]) == 0);
    return getchar() != EOF;
}
