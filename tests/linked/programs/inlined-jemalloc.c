/* Calls the slow path of jemalloc's free, as a program does that has the quick one inlined. INNER is that
 * function's symbol. */
#include <stdlib.h>

void free_past_entry(void *block) __asm__(INNER);

int main(void)
{
    free_past_entry(malloc(77));
    return 0;
}
