/* The pointer lies beyond guard pages: in a mapping, a small block and a large one. */
#include "../../support/processor.h"
#include "common.h"

#include <sys/mman.h>

enum { PAGE = LARGEST_PAGE, GUARD_INSTALL = 102 /* since Linux 6.13; an older kernel refuses it */ };

static void **past_guard(char *pages)
{
    madvise(pages + PAGE, PAGE, GUARD_INSTALL);
    return (void **)(pages + 2L * PAGE);
}

int main(int argc, char **argv)
{
    char *mapped = mmap(NULL, 3L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *small = aligned_alloc(PAGE, 3L * PAGE), *large = aligned_alloc(PAGE, 100L * PAGE);
    *past_guard(mapped) = small;
    *past_guard(small) = large;
    place_block(past_guard(large), is_held(argv));
    return 0;
}
