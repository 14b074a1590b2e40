/* The last pointers are all over megabytes of free memory: the first thread's, or with "thread" another's.
 * With "no-break", the break cannot grow. */
#include "common.h"

#include <malloc.h>
#include <sys/mman.h>

enum { COUNT = 60000, WORDS = 25 };

static void **volatile holders[COUNT], *volatile fence;

static void *run(void *unused)
{
    void *block = make_block();
    for (int i = 0; i < COUNT; i++) {
        holders[i] = malloc(WORDS * sizeof(void *));
        holders[i][WORDS / 2] = block;
    }
    fence = malloc(WORDS * sizeof(void *));
    for (int i = 0; i < COUNT; i++) {
        free(holders[i]);
        holders[i] = NULL;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "thread") == 0)
        return pthread_join(start_thread(run, NULL), NULL);
    if (strcmp(argv[1], "no-break") == 0)
        REQUIRE(mmap((char *)(((uintptr_t)sbrk(0) + getpagesize() - 1) & -getpagesize()), 4096, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED);
    run(NULL);
    return 0;
}
