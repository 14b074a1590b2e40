/* Says that it runs, and once its input ends, loses 55 bytes. */
#include "buffer.h"

#include <stdio.h>

#ifndef LOSE
#define LOSE lose
#endif

static void LOSE(void)
{
    sink = malloc(55); /* @lose */
    forget();
}

int main(void)
{
    puts("waiting");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    LOSE();
    return 0;
}
