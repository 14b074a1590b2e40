/* For each line of its input, it drops the line before, and answers. Its own SIGTRAP works throughout. */
#include "common.h"

#include <signal.h>
#include <unistd.h>

char *last_line;
static volatile sig_atomic_t n_traps;

static void count_trap(int number)
{
    n_traps++;
}

int main(void)
{
    signal(SIGTRAP, count_trap);
    setlinebuf(stdout);
    printf("ready %d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        last_line = strdup(line); // @server
        raise(SIGTRAP);
        printf("trap %d for %s", n_traps, line);
    }
    return 0;
}
