/* The last pointer is in a block that is "freed", or "recycled" and not yet written, or "moved" by realloc,
 * or "regrown" after a realloc had cut it off. Takes that word, the block's size, and a third
 * argument to work in another thread's arena. */
#include "common.h"

#include <malloc.h>

static void **volatile kept, *volatile fence;

static void *run(void *arguments)
{
    char **argv = arguments;
    size_t size = atoi(argv[2]), last = size / sizeof(void *) - 1;
    kept = malloc(size);
    fence = malloc(size);
    kept[last] = make_block();
    if (strcmp(argv[1], "moved") == 0) {
        kept = realloc(kept, 4 * size);
        kept[last] = NULL;
    } else if (strcmp(argv[1], "regrown") == 0) {
        kept = realloc(realloc(kept, size - 8), size);
    } else {
        free(kept);
        malloc_trim(1 << 30);
        kept = strcmp(argv[1], "recycled") == 0 ? malloc(size) : NULL;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 3)
        return pthread_join(start_thread(run, argv), NULL);
    run(argv);
    return 0;
}
