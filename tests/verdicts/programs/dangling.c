/* Loses 100 blocks. Before each, it frees one of the same size and keeps the dangling pointer.
 *
 *   dangling SIZE BEFORE BETWEEN free|realloc
 *
 * Other blocks are freed too: BEFORE kilobytes at the start, and BETWEEN kilobytes before each loss. */
#include "common.h"

enum { COUNT = 100 };

static void *volatile dangling[COUNT], *volatile moved[COUNT], *volatile fences[COUNT];

static void churn(int kilobytes)
{
    for (int i = 0; i < 5 * kilobytes; i++)
        free(malloc(200));
}

OWN_FRAME static void lose(size_t size)
{
    use(malloc(size));
}

int main(int argc, char **argv)
{
    size_t size = atoi(argv[1]);
    churn(atoi(argv[2]));
    for (int i = 0; i < COUNT; i++) {
        dangling[i] = malloc(size);
        fences[i] = malloc(size);
        if (strcmp(argv[4], "realloc") == 0)
            moved[i] = realloc(dangling[i], 3 * size);
        else
            free(dangling[i]);
        churn(atoi(argv[3]));
        lose(size);
    }
    return 0;
}
