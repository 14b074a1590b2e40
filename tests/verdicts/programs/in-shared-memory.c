#include "common.h"

#include <sys/mman.h>

int main(int argc, char **argv)
{
    void **shared = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    place_block(&shared[1000], is_held(argv));
    return 0;
}
