#pragma once

#include <stdlib.h>

static void *volatile sink;

/* Not inlined, so that the unit's code starts in a header: libbfd then names the wrong file. */
__attribute__((noinline)) static void forget(void)
{
    sink = NULL;
}

__attribute__((always_inline)) static inline void make_buffer(size_t size)
{
    sink = malloc(size); /* @make_buffer */
    forget();
}
