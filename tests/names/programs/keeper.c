/* A plugin that keeps 40 bytes, or loses or returns 10. */
#include <stdlib.h>

static void *volatile kept, *volatile sink;

void keep(void)
{
    kept = malloc(40);
}

/* Optimised, it leaves no frame. */
void *make(void)
{
    return malloc(10);
}

void lose(void)
{
    sink = malloc(10);
    sink = NULL;
}
