/* Frees 99 of every 100 blocks. The rest keep the allocator from giving any page back. */
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100000, SIZE = 600 };

char *messages[COUNT];

static char *read_message(void)
{
    return memset(malloc(SIZE), 'x', SIZE);
}

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        messages[i] = read_message();
    for (int i = 0; i < COUNT; i++) {
        if (i % 100 != 99) {
            free(messages[i]);
            messages[i] = NULL;
        }
    }
    return 0;
}
