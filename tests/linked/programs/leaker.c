/* Loses one block of 77 bytes in lose(), unless the argument is "clean". Its last pointer is left in a freed
 * block. With "fork", a child loses another; with "wait", it waits for input. PREFIX comes before the
 * allocator's names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef PREFIX
#define JOIN(prefix, name) prefix##name
#define PREFIXED(prefix, name) JOIN(prefix, name)
#define malloc PREFIXED(PREFIX, malloc)
#define calloc PREFIXED(PREFIX, calloc)
#define realloc PREFIXED(PREFIX, realloc)
#define free PREFIXED(PREFIX, free)
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
#endif

/* It holds the other blocks, under a name that could be jemalloc's. */
static void *volatile *volatile je_table;

__attribute__((noinline)) static void churn(void)
{
    for (int i = 0; i < 1000; i++) {
        void *volatile block = malloc(16 + i % 7 * 100);
        free(block);
    }
}

__attribute__((noinline)) static void lose(int is_clean)
{
    void *volatile *holder = calloc(250, sizeof *holder);
    holder[200] = malloc(77);
    if (is_clean)
        free(holder[200]);
    free((void *)holder);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    churn();
    je_table = calloc(2, sizeof *je_table);
    je_table[1] = malloc(40);
    je_table = realloc((void *)je_table, 400 * sizeof *je_table);
    /* One allocator's block holds the other's. */
    je_table[300] = fopen("/dev/null", "r") ? strdup("held") : NULL;
    if (strcmp(mode, "fork") == 0 && fork() > 0)
        wait(NULL);
    lose(strcmp(mode, "clean") == 0);
    puts("done");
    if (strcmp(mode, "wait") == 0 && fflush(stdout) == 0)
        getchar();
    return 0;
}
