/* Does what each line of its input says, and answers when it is done. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile last;
static char *volatile cursor;

static void *my_block(size_t size)
{
    return calloc(1, size); /* the wrapper */
}

static void lose_name(void)
{
    last = malloc(3000); /* the name */
    memcpy(last, "Marzipan", sizeof "Marzipan");
    last = NULL; /* the name is lost */
}

static void lose_wrapped(void)
{
    last = my_block(500);
    last = NULL;
}

static void lose_ring(void)
{
    void **first = calloc(1, 32); /* the ring */
    void **second = calloc(1, 48);
    *first = second;
    *second = first;
    last = first;
    last = NULL;
}

static void lose_two(void)
{
    last = malloc(200); /* the larger */
    last = malloc(100); /* the smaller */
    last = NULL;
}

static void keep_middle(void)
{
    cursor = calloc(1, 4000);
    cursor += 1234;
}

static void crash(void)
{
    raise(SIGSEGV);
}

static void vanish(void)
{
    raise(SIGKILL);
}

/* A check would find the lost pointers in the dead frames that the next read reuses. */
static void wipe_stack(void)
{
    char junk[8192];
    explicit_bzero(junk, sizeof junk);
}

static void obey(const char *order)
{
    static const struct {
        const char *name;
        void (*carry_out)(void);
    } orders[] = {{"name", lose_name},     {"wrapped", lose_wrapped}, {"ring", lose_ring}, {"two", lose_two},
                  {"middle", keep_middle}, {"crash", crash},          {"vanish", vanish}};
    static int count;
    if (strcmp(order, "quit") == 0)
        exit(0);
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        if (strcmp(order, orders[i].name) == 0)
            orders[i].carry_out();
    }
    printf("done %d: %s\n", ++count, order);
    wipe_stack();
}

int main(int argc, char **argv)
{
    char line[100];
    printf("pid %d.\n", getpid());
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    while (scanf("%99s", line) == 1)
        obey(line);
    return 0;
}
