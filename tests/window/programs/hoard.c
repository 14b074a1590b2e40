/* Holds on to memory as each line of its input says, and answers when it is done. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Jar {
    struct Jar *next;
    char jam[992];
} Jar;

static Jar *volatile shelf;
static void *volatile barrel;
static void *volatile scratch;

static void fill_jars(void)
{
    for (int i = 0; i < 100; i++) {
        Jar *jar = calloc(1, sizeof *jar); /* a jar */
        jar->next = shelf;
        shelf = jar;
    }
}

static void fill_barrel(void)
{
    barrel = calloc(1, 120000); /* the barrel */
}

static void rinse(void)
{
    scratch = malloc(5000);
    free(scratch);
    scratch = NULL;
}

static void obey(const char *order)
{
    static int count;
    if (strcmp(order, "jars") == 0)
        fill_jars();
    else if (strcmp(order, "barrel") == 0)
        fill_barrel();
    else
        rinse();
    printf("done %d: %s\n", ++count, order);
}

int main(int argc, char **argv)
{
    static char input[100], output[100], line[100];
    setvbuf(stdin, input, _IOLBF, sizeof input);
    setvbuf(stdout, output, _IOLBF, sizeof output);
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    while (scanf("%99s", line) == 1 && strcmp(line, "quit") != 0)
        obey(line);
    return 0;
}
