/* Spends nearly all its time in realloc, moving the only pointer to a block. With an argument, it has a
 * handler that exits. */
#include "common.h"

static void **volatile table;

static void leave(int number)
{
    _exit(9);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        signal(SIGTERM, leave);
    table = malloc(8);
    table[0] = malloc(500);
    lose(LOST_BYTES);
    say("ready");
    for (size_t i = 0;; i++)
        table = realloc(table, i % 2 ? 8 : 64 << 20);
}
