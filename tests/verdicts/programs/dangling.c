/* Loses 100 blocks. Before each, it frees one of the same size and keeps the dangling pointer.
 *
 *   dangling SIZE BEFORE BETWEEN free|realloc|at-once
 *
 * Other blocks are freed too: BEFORE kilobytes at the start, and BETWEEN kilobytes before each loss. With
 * "at-once", all are freed first, and BETWEEN comes only once. */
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
    int is_at_once = strcmp(argv[4], "at-once") == 0;
    churn(atoi(argv[2]));
    for (int i = 0; i < COUNT; i++) {
        dangling[i] = malloc(size);
        fences[i] = malloc(size);
        if (strcmp(argv[4], "realloc") == 0)
            moved[i] = realloc(dangling[i], 3 * size);
        else
            free(dangling[i]);
        churn(is_at_once ? 0 : atoi(argv[3]));
        if (!is_at_once)
            lose(size);
    }
    churn(is_at_once ? atoi(argv[3]) : 0);
    for (int i = 0; is_at_once && i < COUNT; i++)
        lose(size);
    return 0;
}
