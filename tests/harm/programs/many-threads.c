/* Counts the mappings that its threads add. Each allocates from enough stacks to outgrow the helper's first
 * table. */
#include "common.h"

#include <malloc.h>

enum { N_THREADS = 500, STACK_BYTES = 256 << 10 };

static pthread_barrier_t all_there;

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    fclose(maps);
    return count;
}

static __attribute__((noinline)) void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        free(malloc(1));
    __asm__ volatile("");
}

static void *work(void *unused)
{
    descend(0);
    descend(900);
    pthread_barrier_wait(&all_there);
    pthread_barrier_wait(&all_there);
    return NULL;
}

int main(void)
{
    pthread_t threads[N_THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    pthread_barrier_init(&all_there, NULL, N_THREADS + 1);
    /* Otherwise the count would depend on the number of cores. */
    mallopt(M_ARENA_MAX, 1);
    int before = count_mappings();
    for (int i = 0; i < N_THREADS; i++)
        assert(pthread_create(&threads[i], &small, work, NULL) == 0);
    pthread_barrier_wait(&all_there);
    /* A stack and its guard make two. */
    assert(count_mappings() - before < 2 * N_THREADS + 80);
    pthread_barrier_wait(&all_there);
    for (int i = 0; i < N_THREADS; i++)
        pthread_join(threads[i], NULL);
    lose(LOST_BYTES);
}
