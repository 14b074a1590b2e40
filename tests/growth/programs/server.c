/* Takes a step for each line of its input: "grow" keeps more memory, "check N" asks for N checks while it
 * grows. */
#include <leakscope.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *history;

static void remember(size_t size)
{
    void **entry = calloc(1, size);
    *entry = history;
    history = entry;
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("ready %d\n", getpid());
    char line[64];
    for (int step = 1; fgets(line, sizeof line, stdin); step++) {
        int checks = strncmp(line, "check ", 6) == 0 ? atoi(line + 6) : 0;
        for (int i = 0; i < checks; i++) {
            remember(64);
            leakscope_check_now();
        }
        if (checks == 0)
            remember(100000);
        printf("step %d done\n", step);
    }
    return 0;
}
