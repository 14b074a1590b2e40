/* Loses 101 bytes through an inlined call, and 6 through strdup. */
#include "buffer.h"

#include <string.h>

#ifndef PARSE
#define PARSE parse
#endif

static const char *volatile greeting = "hello";
char *table[8];

__attribute__((noinline)) static void PARSE(size_t size)
{
    make_buffer(size); /* @parse */
    sink = NULL;
}

__attribute__((noinline)) static void greet(void)
{
    sink = strdup(greeting); /* @greet */
    forget();
}

int main(void)
{
    PARSE(101); /* @main */
    greet();
    return table[0] != NULL;
}
