/* jemalloc's thread-local data has round addresses, at which a block may happen to start. One of its counters
 * stands in for those here. */
#include "common.h"

#include <dlfcn.h>

int main(void)
{
    int (*control)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
    void *volatile *counter;
    size_t size = sizeof counter;
    REQUIRE(control("thread.deallocatedp", &counter, &size, NULL, 0) == 0);
    place_block(counter, true);
    wipe_stack();
    _exit(0);
}
