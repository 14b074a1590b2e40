/* Moves one mapping, and fails to move another. */
#include "../../support/processor.h"
#include "common.h"

#include <sys/mman.h>

enum { PAGE = LARGEST_PAGE };

OWN_FRAME static char *map_pages(int count)
{
    return mmap(NULL, (size_t)count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

OWN_FRAME static void move(char *pages, char *to)
{
    REQUIRE(mremap(pages, 2 * PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
}

int main(void)
{
    char *to = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    move(map_pages(2), to);
    REQUIRE(mremap(map_pages(5), 4 * PAGE, 8 * PAGE, 0) == MAP_FAILED);
    return 0;
}
