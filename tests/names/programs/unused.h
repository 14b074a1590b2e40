/* A function that the linker discards. Its lines then start at address 0, and cover the program's real code.
 */
#pragma once

#include <stdio.h>

#define TIMES_4(code) code code code code
#define TIMES_1024(code) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(code)))))

__attribute__((always_inline)) static inline void say(void)
{
    puts("unused");
}

void unused(void)
{
    TIMES_1024(say();)
}
