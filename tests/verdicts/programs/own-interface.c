/* Uses an allocator's own functions, which are named, together with malloc and free. A block from its own
 * function has the only pointer. jemalloc's take flags, and the others ignore that argument. */
#include "common.h"

#include <dlfcn.h>

static void **volatile table;

int main(int argc, char **argv)
{
    void *(*allocate)(size_t, int) = dlsym(RTLD_DEFAULT, argv[2]);
    void *(*resize)(void *, size_t, int) = dlsym(RTLD_DEFAULT, argv[3]);
    void (*release)(void *, int) = dlsym(RTLD_DEFAULT, argv[4]);
    free(allocate(100, 0));
    release(malloc(200), 0);
    table = resize(allocate(8, 0), 5000, 0);
    place_block(&table[1], is_held(argv));
    return 0;
}
