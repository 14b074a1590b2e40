/* Stands in for the library of a free-threaded CPython, which allocates before it reads its settings. */
#include "common.h"

void _Py_DecRefShared(void); // NOLINT(bugprone-reserved-identifier)
void start(void);

void _Py_DecRefShared(void) // NOLINT(bugprone-reserved-identifier)
{
}

void start(void)
{
    free(make_block());
    printf("[%s]\n", getenv("PYTHONMALLOC"));
}
