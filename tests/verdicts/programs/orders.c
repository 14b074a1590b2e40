/* Loses three orders with their names, and a buffer that has grown. test-basics.c knows the lines. */
#include "common.h"

typedef struct {
    char *name;
    long quantity;
} Order;

OWN_FRAME static Order *new_order(const char *name)
{
    Order *order = calloc(1, sizeof *order);
    order->name = strdup(name);
    return order;
}

OWN_FRAME static void grow_buffer(void)
{
    char *buffer = NULL;
    for (size_t size = 100; size <= 400; size *= 2)
        buffer = realloc(buffer, size);
    use(buffer);
}

OWN_FRAME static void use_scratch(void)
{
    void *scratch = malloc(1000);
    use(scratch);
    free(scratch);
}

int main(void)
{
    static Order *volatile last;
    for (int i = 0; i < 4; i++) {
        last = new_order("tea");
        use_scratch();
    }
    use(last);
    grow_buffer();
    return 0;
}
