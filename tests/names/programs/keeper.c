/* A plugin that keeps 40 bytes, or loses 10. */
#include <stdlib.h>

static void *volatile kept, *volatile sink;

void keep(void)
{
    kept = malloc(40);
}

void lose(void)
{
    sink = malloc(10);
    sink = NULL;
}
