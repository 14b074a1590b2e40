/* Built twice, with the same code on different lines, so that both builds fit the same addresses. */
#include <stdlib.h>

static void *volatile sink;

#ifdef FIRST
void first_plugin(size_t size)
{
    sink = malloc(size); /* @first */
    sink = NULL;
}
#else
void other_plugin(size_t size)
{
    sink = malloc(size); /* @other */
    sink = NULL;
}
#endif
