/* 50 threads each have a block on their stack, and the last may drop it. Others start and end meanwhile, with
 * blocks as their arguments and results. */
#include "common.h"

static pthread_barrier_t placed;

static void *hold(void *held)
{
    void *volatile local;
    place_block(&local, held);
    wipe_stack();
    pthread_barrier_wait(&placed);
    for (;;)
        pause();
    return NULL;
}

static void *pass_on(void *argument)
{
    free(argument);
    return malloc(20);
}

static void *start_and_join(void *unused)
{
    for (void *result;; free(result)) {
        pthread_t thread = start_thread(pass_on, malloc(10));
        usleep(100);
        pthread_join(thread, &result);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&placed, NULL, 51);
    for (int i = 0; i < 50; i++)
        start_thread(hold, i > 0 || is_held(argv) ? argv : NULL);
    pthread_barrier_wait(&placed);
    start_thread(start_and_join, NULL);
    start_thread(start_and_join, NULL);
    wait_for_test();
    return 0;
}
