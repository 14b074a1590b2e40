/* Frees a block "twice", or a pointer "inside" one, or "resizes" that. That is fatal with glibc. */
#include "common.h"

int main(int argc, char **argv)
{
    char *volatile block = memset(malloc(200), 'x', 200);
    if (is(argv[1], "twice"))
        free(block);
    else
        block += 64;
    if (is(argv[1], "resizes"))
        block = realloc(block, 1000);
    free(block);
}
