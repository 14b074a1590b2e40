/* In each child, a thread that libc has started by itself begins to free blocks at about the time of the last
 * check. Nothing is lost. */
#include "common.h"

enum { N_CHILDREN = 30, N_BLOCKS = 2000, STEP_NANOSECONDS = 20000 };

static void *volatile blocks[N_BLOCKS];

static void free_blocks(union sigval unused)
{
    for (int i = 0; i < N_BLOCKS; i++) {
        free(blocks[i]);
        blocks[i] = NULL;
    }
}

static void end_with_timer(long nanoseconds)
{
    for (int i = 0; i < N_BLOCKS; i++)
        blocks[i] = malloc(40);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = free_blocks};
    assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    /* Leakscope catches up meanwhile. */
    usleep(20000);
    assert(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, nanoseconds}}, NULL) == 0);
    _exit(0);
}

int main(void)
{
    for (int i = 1; i <= N_CHILDREN; i++) {
        pid_t child = fork();
        if (child == 0)
            end_with_timer(i * STEP_NANOSECONDS);
        expect_success(child);
    }
}
