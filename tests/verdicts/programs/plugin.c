/* Its thread-local data is too large for the room that glibc keeps spare, so the loader allocates it. */
#include "common.h"

static __thread void *volatile locals[4096];

void hold_in_tls(bool held)
{
    place_block(&locals[4095], held);
}

/* Loses one block, frees the caller's, and gives it another. */
void *trade(void *callers)
{
    make_block();
    free(callers);
    return realloc(calloc(1, 10), 20);
}
