/* Past the first 32 keys, glibc keeps the values in a block of its own. */
#include "common.h"

#include <semaphore.h>

static pthread_key_t key;
static sem_t placed;

OWN_FRAME static void place(bool held)
{
    pthread_setspecific(key, make_block());
    if (!held)
        pthread_setspecific(key, NULL);
}

static void *hold(void *held)
{
    place(held);
    wipe_stack();
    sem_post(&placed);
    for (;;)
        pause();
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 100; i++)
        pthread_key_create(&key, NULL);
    sem_init(&placed, 0, 0);
    place(true);
    start_thread(hold, is_held(argv) ? argv : NULL);
    return sem_wait(&placed);
}
