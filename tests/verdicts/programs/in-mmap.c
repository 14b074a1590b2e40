/* The kernel merges the mapping with those of malloc's large blocks on either side. */
#include "common.h"

#include <sys/mman.h>

static void *volatile large[2];

int main(int argc, char **argv)
{
    large[0] = malloc(4 << 20);
    void **own = mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    large[1] = malloc(4 << 20);
    place_block(&own[1000], is_held(argv));
    return 0;
}
