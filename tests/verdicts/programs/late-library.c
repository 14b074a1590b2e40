/* A library whose destructor frees a block that no search for pointers can find. */
#include "common.h"

static uintptr_t disguised;
bool frees_its_block;

__attribute__((constructor)) static void load(void)
{
    disguised = ~(uintptr_t)make_block();
}

__attribute__((destructor)) static void unload(void)
{
    if (frees_its_block)
        free((void *)~disguised);
}
