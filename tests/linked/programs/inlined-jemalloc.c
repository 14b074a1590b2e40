/* Calls the slow path of jemalloc's free, as a program does that has the quick one inlined. */
#include <stdlib.h>

void je_free_default(void *block);

int main(void)
{
    je_free_default(malloc(77));
    return 0;
}
