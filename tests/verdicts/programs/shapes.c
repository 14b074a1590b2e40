/* Loses the structure that is named. */
#include "common.h"

typedef struct Node {
    struct Node *next;
    void *payload;
} Node;

static Node *new_node(Node *next)
{
    Node *node = malloc(sizeof *node);
    *node = (Node){next, NULL};
    return node;
}

int main(int argc, char **argv)
{
    Node *first = new_node(NULL);
    if (strcmp(argv[1], "ring") == 0) {
        first->next = new_node(new_node(first));
        first->next->payload = make_block();
    } else if (strcmp(argv[1], "self") == 0) {
        first->next = first;
    } else if (strcmp(argv[1], "list") == 0) {
        for (int i = 1; i < 1000000; i++)
            first = new_node(first);
    } else {
        Node **mapped = malloc(1 << 20);
        mapped[100000] = first;
    }
    return 0;
}
