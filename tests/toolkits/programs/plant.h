/* $PLANT says which leak to plant: "direct", "library" for the result of a library's function, or "none". */
#pragma once

#include <stdlib.h>
#include <string.h>

static void *volatile sink;

#define DEFINE_PLANT(library_call)                                                                           \
    __attribute__((noinline)) static void plant(void)                                                        \
    {                                                                                                        \
        if (strcmp(getenv("PLANT"), "direct") == 0)                                                          \
            sink = malloc(77);                                                                               \
        if (strcmp(getenv("PLANT"), "library") == 0)                                                         \
            sink = (library_call);                                                                           \
        sink = NULL;                                                                                         \
    }
