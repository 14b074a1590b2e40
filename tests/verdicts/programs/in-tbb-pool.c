/* The only pointer is in a pool of TBB's that takes its memory from malloc. Destroying the pool drops it. */
#include "common.h"

#include <dlfcn.h>

/* TBB's rml::MemPoolPolicy. */
typedef struct {
    void *(*take)(intptr_t, const size_t *);
    int (*give_back)(intptr_t, void *, size_t);
    size_t granularity;
    int version;
    unsigned flags;
} Policy;

static void *pool;

static void *take(intptr_t id, const size_t *size)
{
    return malloc(*size);
}

static int give_back(intptr_t id, void *memory, size_t size)
{
    free(memory);
    return 0;
}

int main(int argc, char **argv)
{
    int (*create)(intptr_t, const Policy *, void **) =
        dlsym(RTLD_DEFAULT, "_ZN3rml14pool_create_v1ElPKNS_13MemPoolPolicyEPPNS_10MemoryPoolE");
    void *(*allocate)(void *, size_t) = dlsym(RTLD_DEFAULT, "_ZN3rml11pool_mallocEPNS_10MemoryPoolEm");
    bool (*destroy)(void *) = dlsym(RTLD_DEFAULT, "_ZN3rml12pool_destroyEPNS_10MemoryPoolE");
    REQUIRE(create(0, &(Policy){take, give_back, .version = 1}, &pool) == 0);
    place_block(allocate(pool, 64), true);
    if (!is_held(argv))
        destroy(pool);
    return 0;
}
