/* The main thread and another each have a thread-local pointer. The other may drop its own. */
#include "common.h"

#include <semaphore.h>

static __thread void *volatile local;
static sem_t placed;

static void *hold(void *held)
{
    place_block(&local, held);
    wipe_stack();
    sem_post(&placed);
    for (;;)
        pause();
    return NULL;
}

int main(int argc, char **argv)
{
    sem_init(&placed, 0, 0);
    place_block(&local, true);
    start_thread(hold, is_held(argv) ? argv : NULL);
    return sem_wait(&placed);
}
