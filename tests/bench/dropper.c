/* dropper global|local|rare CALLS: allocates and frees small blocks, and loses one. A global or a local holds
 * it all the while, or it is one in a thousand of a busy stack. Appends the work's seconds to work.times. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SLOTS = 1 << 14, RARITY = 1000 };

void *slots[SLOTS];
char *volatile kept;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

__attribute__((noipa)) static void serve(long number)
{
    char *volatile request = malloc(100);
    if (number % RARITY != RARITY - 1)
        free(request);
}

__attribute__((noipa)) static void work(long calls, int serves)
{
    double start = now();
    for (long i = 0; i < calls; i++) {
        free(slots[i * 7919 % SLOTS]);
        slots[i * 7919 % SLOTS] = malloc(16 << i % 5);
        if (serves && i % RARITY == 0)
            serve(i / RARITY);
    }
    FILE *times = fopen("work.times", "a");
    fprintf(times, "%f\n", now() - start);
    fclose(times);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return fputs("usage: dropper global|local|rare CALLS\n", stderr), 2;
    if (strcmp(argv[1], "global") == 0)
        kept = malloc(100);
    char *volatile local = strcmp(argv[1], "local") == 0 ? malloc(100) : NULL;
    work(atol(argv[2]), strcmp(argv[1], "rare") == 0);
    kept = local = NULL;
    return 0;
}
