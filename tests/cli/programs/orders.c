/* Follows its arguments, and then the lines of its input, as orders. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile kept;

static void lose(void)
{
    void **head = malloc(40);
    *head = strdup("hello");
}

static void lose_more(void)
{
    kept = calloc(1, 72);
    kept = NULL;
}

static void grow(void)
{
    for (int i = 0; i < 1000; i++) {
        void **entry = calloc(1, 1000);
        *entry = kept;
        kept = entry;
    }
}

/* Stale pointers on the stack would hide a leak from a check in mid-run. */
static void wipe_stack(void)
{
    char junk[16384];
    explicit_bzero(junk, sizeof junk);
}

static void obey(const char *order)
{
    if (strcmp(order, "lose") == 0)
        lose();
    else if (strcmp(order, "more") == 0)
        lose_more();
    else if (strcmp(order, "grow") == 0)
        grow();
    else if (strcmp(order, "text") == 0)
        sprintf(malloc(20), "%s %s\n", "pass", "word");
    else if (strcmp(order, "fail") == 0)
        exit(7);
    else if (strcmp(order, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(order, "daemon") == 0 && daemon(1, 1) != 0)
        exit(1);
}

static void carry_out(const char *order)
{
    obey(order);
    wipe_stack();
    printf("%s: done by %d\n", order, getpid());
    fflush(stdout);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        carry_out(argv[i]);
    char line[64];
    while (scanf("%63s", line) == 1)
        carry_out(line);
    return 0;
}
