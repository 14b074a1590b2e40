/* Threads use a plugin's thread-local data: one that is joined, one that waits, and the main one. */
#include "common.h"

#include <dlfcn.h>
#include <semaphore.h>

static void (*hold_in_tls)(bool);
static sem_t placed;

static void *hold(void *unused)
{
    hold_in_tls(true);
    wipe_stack();
    sem_post(&placed);
    for (;;)
        pause();
    return NULL;
}

static void *hold_and_end(void *unused)
{
    hold_in_tls(true);
    return NULL;
}

int main(int argc, char **argv)
{
    hold_in_tls = dlsym(dlopen(argv[2], RTLD_NOW), "hold_in_tls");
    sem_init(&placed, 0, 0);
    hold_in_tls(true);
    start_thread(hold, NULL);
    if (!is_held(argv))
        pthread_join(start_thread(hold_and_end, NULL), NULL);
    return sem_wait(&placed);
}
