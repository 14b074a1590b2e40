/* Destroys a heap of mimalloc's with blocks in it, some freed and some not, and uses its memory again. */
#include "common.h"

#include <dlfcn.h>
#include <malloc.h>

int main(void)
{
    void *(*new_heap)(void) = dlsym(RTLD_DEFAULT, "mi_heap_new");
    void *(*allocate)(void *, size_t, size_t) = dlsym(RTLD_DEFAULT, "mi_heap_malloc_aligned");
    void (*destroy)(void *) = dlsym(RTLD_DEFAULT, "mi_heap_destroy");
    for (int round = 0; round < 10; round++) {
        void *heap = new_heap();
        for (int i = 0; i < 100; i++) {
            use(allocate(heap, 40 + 100 * i, 8 << i % 8));
            free(allocate(heap, 64, 8));
        }
        destroy(heap);
    }
    malloc_trim(0);
    make_block();
    return 0;
}
