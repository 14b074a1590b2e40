/* Works for 100 ms in each kind of thread and child. None of them allocates. */
#include "program.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static sem_t notified;

static void in_libcs_thread(union sigval unused)
{
    work(100);
    CHECK(sem_post(&notified) == 0);
}

static void *in_posix_thread(void *argument)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    work(100);
    return argument;
}

static int in_c11_thread(void *unused)
{
    work(100);
    return -7;
}

SEPARATE void in_child(void)
{
    work(100);
}

SEPARATE void after_threads(void)
{
    work(100);
}

int main(void)
{
    /* First, so that libc takes over its signals in a call that no hook sees. */
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = in_libcs_thread};
    CHECK(sem_init(&notified, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    CHECK(sem_wait(&notified) == 0);

    pthread_t posix;
    void *result;
    CHECK(pthread_create(&posix, NULL, in_posix_thread, &timer) == 0);
    CHECK(pthread_join(posix, &result) == 0 && result == &timer);

    thrd_t c11;
    int status;
    CHECK(thrd_create(&c11, in_c11_thread, NULL) == thrd_success);
    CHECK(thrd_join(c11, &status) == thrd_success && status == -7);

    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    after_threads();
    return 0;
}
