/* The program's part of the break lies between two of malloc's. */
#include "common.h"

int main(int argc, char **argv)
{
    free(malloc(10));
    void **own = sbrk(1000);
    for (int i = 0; i < 10; i++)
        free(malloc(60000));
    place_block(&own[100], is_held(argv));
    return 0;
}
