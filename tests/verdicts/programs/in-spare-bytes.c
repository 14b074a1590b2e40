/* The pointer lies past the size that was asked for, in bytes that malloc_usable_size promised. */
#include "common.h"

#include <malloc.h>

static void **volatile table;

int main(int argc, char **argv)
{
    table = malloc(sizeof *table);
    place_block(&table[malloc_usable_size(table) / sizeof *table - 1], is_held(argv));
    return 0;
}
