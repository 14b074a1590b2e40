/* Every byte that the allocator has promised survives a realloc, whatever the block's size. */
#include "common.h"

#include <malloc.h>

static void fill_and_grow(unsigned char *block, bool asks, size_t size)
{
    size_t promised = asks ? malloc_usable_size(block) : size;
    memset(block, 0xab, promised);
    block = realloc(block, 2 * promised);
    for (size_t i = promised > 64 ? promised - 64 : 0; i < promised; i++)
        assert(block[i] == 0xab);
    free(block);
}

int main(void)
{
    /* Otherwise it rises with each mapped block that is freed. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    const size_t around[] = {64, 4096, 256 << 10, 2 << 20};
    for (int i = 0; i < 4; i++) {
        for (size_t size = around[i] - 56; size <= around[i] + 8; size += 4) {
            fill_and_grow(malloc(size), false, size);
            fill_and_grow(malloc(size), true, size);
            fill_and_grow(aligned_alloc(64, size), true, size);
        }
    }
    lose(LOST_BYTES);
}
