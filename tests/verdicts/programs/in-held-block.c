/* The last pointer is in a freed block that has a mapping of its own, and that the helper holds back. */
#include "common.h"

int main(void)
{
    void **holder = malloc(500000);
    holder[1000] = make_block();
    free(holder);
    return 0;
}
