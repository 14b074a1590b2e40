/* Its constructor runs before the helper's, loses a block, and allocates one that will hold another. */
#include <stdlib.h>

static void *volatile *shelf;

static void lose(void)
{
    __asm__ volatile("" : : "r"(malloc(77)));
}

__attribute__((constructor)) static void start(void)
{
    shelf = malloc(sizeof *shelf);
    lose();
}

__attribute__((destructor)) static void end(void)
{
    *shelf = malloc(10);
}
