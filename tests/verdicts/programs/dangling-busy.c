/* Loses 10,000 blocks. Before each, it frees one of the same size and keeps the dangling pointer. The same
 * call of free has first given up as many kilobytes as the argument says. */
#include "common.h"

enum { COUNT = 10000, SIZE = 48 };

static void *volatile dangling[COUNT];

OWN_FRAME static void release(void *block)
{
    free(block);
}

OWN_FRAME static void lose(void)
{
    use(malloc(SIZE));
}

int main(int argc, char **argv)
{
    for (int i = 0; i < atoi(argv[1]) * 1000 / SIZE; i++)
        release(malloc(SIZE));
    for (int i = 0; i < COUNT; i++) {
        dangling[i] = malloc(SIZE);
        release(dangling[i]);
        lose();
    }
    return 0;
}
