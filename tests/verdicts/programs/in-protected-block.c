/* Pointers lie in a protected page of a block, and beyond it. */
#include "../../support/processor.h"
#include "common.h"

#include <sys/mman.h>

static void *volatile (*volatile pages)[LARGEST_PAGE / 8];

int main(int argc, char **argv)
{
    pages = aligned_alloc(LARGEST_PAGE, 3 * sizeof *pages);
    place_block(&pages[1][9], true);
    place_block(&pages[2][9], is_held(argv));
    return mprotect((void *)pages[1], sizeof *pages, PROT_NONE);
}
