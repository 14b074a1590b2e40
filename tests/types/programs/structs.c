#include "common.h"

#include <stdio.h>
#include <unistd.h>

struct item {
    struct item *next;
    char *text;
};

struct counted {
    int ref_count;
    double weight;
};

struct base {
    long kind, flags;
};

struct message {
    long length;
    char bytes[];
};

struct person {
    char name[24];
    long age;
};

struct metre {
    double value;
};

struct second {
    double value;
};

typedef struct {
    long number;
    struct item *items[4];
} Shelf;

struct {
    long port;
    struct item *history;
} server;

struct metre *length;
struct second *duration;

/* Nothing in its code says what the block is for. */
OWN_FRAME static void allocate_into(void *place, size_t size)
{
    void *block = calloc(1, size);
    memcpy(place, &block, sizeof block);
    use(place);
}

OWN_FRAME static void *xmalloc(size_t size)
{
    void *block = malloc(size);
    use(block);
    return block;
}

OWN_FRAME static void lose_item(void)
{
    struct item *item;
    item = malloc(sizeof *item);
    use(item);
}

OWN_FRAME static void lose_wrapped(void)
{
    Shelf *shelf = xmalloc(sizeof *shelf);
    use(shelf);
}

OWN_FRAME static void lose_counted(void)
{
    struct counted *counted = malloc(sizeof *counted);
    counted->ref_count = 3;
    use(counted);
}

OWN_FRAME static void lose_numbers(void)
{
    double *numbers = calloc(5, sizeof *numbers);
    use(numbers);
}

OWN_FRAME static void lose_flexible(void)
{
    struct message *message = malloc(sizeof *message + 100);
    use(message);
}

OWN_FRAME static void lose_derived(void)
{
    struct base *base = malloc(4 * sizeof *base);
    use(base);
}

OWN_FRAME static void lose_text(void)
{
    use(strdup("some words, and an ü"));
}

OWN_FRAME static void lose_person(void)
{
    struct person *person = calloc(1, sizeof *person);
    strcpy(person->name, "Wolfgang Amadeus Mozart");
    use(person);
}

OWN_FRAME static void lose_number_like_text(void)
{
    void *number = malloc(8);
    memcpy(number, &(long){0x4142434445464748}, 8);
    use(number);
}

OWN_FRAME static void lose_ring(void)
{
    struct item *volatile first = NULL, *volatile last = NULL;
    for (volatile int i = 0; i < 3; i++) {
        struct item *item = calloc(1, sizeof *item);
        item->next = first;
        first = item;
        last = last ? last : item;
    }
    last->next = first;
    use(first);
}

OWN_FRAME static void keep_history(void)
{
    struct item *older = server.history;
    allocate_into(&server.history, sizeof *older);
    server.history->next = older;
}

OWN_FRAME static void keep_text(void)
{
    struct item *oldest = server.history;
    while (oldest->next)
        oldest = oldest->next;
    oldest->text = strdup("the oldest of all");
    use(oldest);
}

OWN_FRAME static void keep_on_shelf(Shelf *shelf)
{
    shelf->items[2] = malloc(sizeof(struct item));
    use(shelf);
}

/* It reads orders: each line adds to the history. */
int main(void)
{
    void (*const functions[])(void) = {lose_item,     lose_wrapped,          lose_counted, lose_numbers,
                                       lose_flexible, lose_derived,          lose_text,    lose_person,
                                       lose_ring,     lose_number_like_text, keep_history};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        repeat(functions[i]);
    keep_text();
    allocate_into(&length, sizeof *length);
    duration = (struct second *)length;
    Shelf shelf = {0};
    keep_on_shelf(&shelf);
    wipe_stack();
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    char byte;
    for (int round = 0; dprintf(STDOUT_FILENO, "ready %d\n", round) && read(STDIN_FILENO, &byte, 1) == 1;
         round++)
        repeat(keep_history);
    exit(0);
}
