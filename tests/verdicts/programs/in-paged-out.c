/* The pointer is in a page of shared memory, "anonymous" or of a "file", that is no longer mapped in. */
#include "common.h"

#include <fcntl.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
    const size_t size = 1 << 20;
    int file = strcmp(argv[2], "file") == 0 ? open("shared", O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;
    REQUIRE(file < 0 || ftruncate(file, 2 * size) == 0);
    void **shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0),
                         file, file < 0 ? 0 : (off_t)size);
    place_block(&shared[100000], is_held(argv));
    return madvise(shared, size, MADV_DONTNEED);
}
