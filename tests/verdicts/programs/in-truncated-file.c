/* Two mappings of a file have lost all but their first page. */
#include "../../support/processor.h"
#include "common.h"

#include <sys/mman.h>

enum { PAGE = LARGEST_PAGE, SIZE = 8 * PAGE };

int main(int argc, char **argv)
{
    int file = fileno(tmpfile());
    REQUIRE(ftruncate(file, SIZE) == 0);
    void **shared = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    void **private = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    memset(shared, 1, SIZE);
    memset(private, 1, SIZE);
    place_block(&shared[1], true);
    place_block(&private[2], is_held(argv));
    return ftruncate(file, PAGE);
}
