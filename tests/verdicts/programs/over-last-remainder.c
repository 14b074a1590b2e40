/* malloc remembers the rest of the chunk that it last split, also once that lies inside a block. */
#include "common.h"

#include <malloc.h>

enum { SMALL = 200, LARGE = 5000, MORE_THAN_CACHED = 64 };

static void *volatile fences[2];

__attribute__((noinline)) static void split_and_join(void)
{
    void *fillers[MORE_THAN_CACHED];
    for (int i = 0; i < MORE_THAN_CACHED; i++)
        fillers[i] = malloc(SMALL);
    fences[0] = malloc(SMALL);
    void *volatile large = malloc(LARGE);
    fences[1] = malloc(LARGE);
    free(large);
    malloc_trim(0);
    void *volatile small = malloc(SMALL);
    for (int i = 0; i < MORE_THAN_CACHED; i++)
        free(fillers[i]);
    free(small);
    malloc_trim(0);
}

__attribute__((noinline)) static void lose(void)
{
    use(malloc(LARGE));
}

int main(void)
{
    split_and_join();
    lose();
    return 0;
}
