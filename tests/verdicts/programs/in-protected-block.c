/* Pointers lie in a protected page of a block, and beyond it. */
#include "common.h"

#include <sys/mman.h>

static void *volatile (*volatile pages)[512];

int main(int argc, char **argv)
{
    pages = aligned_alloc(4096, 3 * sizeof *pages);
    place_block(&pages[1][9], true);
    place_block(&pages[2][9], is_held(argv));
    return mprotect((void *)pages[1], sizeof *pages, PROT_NONE);
}
