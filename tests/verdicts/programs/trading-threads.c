/* Eight threads on one arena free and resize each other's blocks. It then loses them all, and prints their
 * bytes and their number. */
#include "common.h"

#include <malloc.h>
#include <stdatomic.h>

enum { THREADS = 8, PLACES = 64, ROUNDS = 50000 };

static size_t *_Atomic places[PLACES];

static void *trade(void *first_seed)
{
    unsigned seed = (uintptr_t)first_seed;
    size_t *block = NULL;
    for (int i = 0; i < ROUNDS; i++) {
        size_t size = sizeof size + rand_r(&seed) % 300;
        if (rand_r(&seed) % 2) {
            free(block);
            block = NULL;
        }
        block = realloc(block, size);
        *block = size;
        block = atomic_exchange(&places[rand_r(&seed) % PLACES], block);
    }
    free(block);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    size_t bytes = 0;
    mallopt(M_ARENA_MAX, 1);
    for (uintptr_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(trade, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < PLACES; i++)
        bytes += *atomic_exchange(&places[i], NULL);
    printf("%zu %d\n", bytes, PLACES);
    return 0;
}
