/* One site takes and frees 100 MB, and then another does. */
#include "common.h"

enum { COUNT = 100, SIZE = 1000000 };

static void *blocks[COUNT];

static void free_all(void)
{
    for (int i = 0; i < COUNT; i++)
        free(blocks[i]);
}

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        blocks[i] = malloc(SIZE);
    free_all();
    for (int i = 0; i < COUNT; i++)
        blocks[i] = calloc(1, SIZE);
    free_all();
    return 0;
}
