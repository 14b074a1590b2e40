/* A forked child loses blocks next to free chunks, and one whose pointer is left behind by a realloc. */
#include "common.h"

#include <sys/wait.h>

static void **volatile table, *volatile fence;

OWN_FRAME static void lose(void)
{
    table = malloc(200);
    fence = malloc(200);
    table[10] = malloc(40);
    table = realloc(table, 5000);
    table[10] = NULL;
    for (int i = 0; i < 3; i++) {
        use(malloc(24));
        void *after = malloc(70000);
        use(malloc(8008));
        free(after);
    }
}

int main(void)
{
    if (fork() != 0)
        return wait(NULL) < 0;
    lose();
    return 0;
}
