/* Allocates far more than the helper's buffers hold for each line of its input. Given a number, it first
 * fills that many megabytes with pointers, so that a check takes a while. */
#include "common.h"

static void **volatile table;

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) << 17 : 1;
    table = malloc(count * sizeof *table);
    for (size_t i = 0; i < count; i++)
        table[i] = table;
    lose(LOST_BYTES);
    say("ready");
    for (char order; read(STDIN_FILENO, &order, 1) == 1;) {
        /* A check holds realloc back from its start. */
        for (int i = 0; order == 'm' && i < 100000; i++)
            free(malloc(16));
        churn(order == 'm' ? 0 : 100000);
        char answer[] = "worked ?\n";
        answer[7] = order;
        assert(write(STDOUT_FILENO, answer, sizeof answer - 1) > 0);
    }
}
