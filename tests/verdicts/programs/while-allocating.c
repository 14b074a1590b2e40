/* Threads allocate and resize without a pause. The block that moves has the only pointer to another. */
#include "common.h"

static pthread_barrier_t placed;

static void *churn(void *held)
{
    void **table = malloc(sizeof *table);
    place_block(table, held);
    wipe_stack();
    pthread_barrier_wait(&placed);
    for (unsigned seed = 1;;) {
        void *other = rand_r(&seed) % 2 ? calloc(1, 100) : aligned_alloc(64, 128);
        table = realloc(table, sizeof *table << rand_r(&seed) % 16);
        free(other);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&placed, NULL, 3);
    start_thread(churn, argv);
    start_thread(churn, is_held(argv) ? argv : NULL);
    pthread_barrier_wait(&placed);
    wait_for_test();
    return 0;
}
