/* Each lose_ function of these programs loses blocks of one kind, and each keep_ function keeps some. */
#pragma once

#include <stdlib.h>
#include <string.h>

#define OWN_FRAME __attribute__((noinline))

enum { REPEATS = 10 };

/* The compiler must take the pointer as used. */
#define use(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

OWN_FRAME static void wipe_stack(void)
{
    char dead[16384];
    explicit_bzero(dead, sizeof dead);
}

OWN_FRAME static void repeat(void (*function)(void))
{
    for (volatile int i = 0; i < REPEATS; i++)
        function();
    wipe_stack();
}
