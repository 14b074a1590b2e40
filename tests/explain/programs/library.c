/* Built as a stripped shared library. */
#include <stdlib.h>

void *library_make(void);
void library_put(void *value);
void library_clear(void);
void library_deliver(void (*consume)(void *));

struct node {
    struct node *next;
    void *value;
};
static struct node *volatile first;

void *library_make(void)
{
    char *made = calloc(1, 40);
    if (made)
        made[0] = 1;
    return made;
}

void library_put(void *value)
{
    struct node *node = malloc(sizeof *node);
    *node = (struct node){first, value};
    first = node;
}

void library_clear(void)
{
    for (struct node *node; (node = first); free(node))
        first = node->next;
}

void library_deliver(void (*consume)(void *))
{
    for (struct node *node; (node = first);) {
        void *value = node->value;
        first = node->next;
        free(node);
        consume(value);
    }
}
