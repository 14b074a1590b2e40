/* Keeps its only pointer to a block in memory that a core lacks. */
#include "verdicts/programs/common.h"

#include <fcntl.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
    int file = open("shared", O_RDWR | O_CREAT, 0600);
    REQUIRE(ftruncate(file, 4096) == 0);
#ifdef IS_SHARED
    void **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
#else
    void **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(madvise(page, 4096, MADV_DONTDUMP) == 0);
#endif
    *page = make_block();
    free(malloc(200));
    wipe_stack();
    wait_for_test();
    _exit(0);
}
