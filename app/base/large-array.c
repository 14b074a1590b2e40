#include "base/large-array.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

gpointer ls_large_array_new(gsize length, gsize element_size)
{
    char *array = g_malloc0_n(MAX(length, 1), element_size);
    gsize bytes = length * element_size;
    if (bytes >= 2 * (gsize)HUGE_PAGE) {
        gsize before = -(guintptr)array % HUGE_PAGE;
        madvise(array + before, (bytes - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
    return array;
}

void ls_large_array_populate(gpointer array, gsize bytes)
{
    guintptr start = (guintptr)array;
    for (guintptr end = (start + bytes) / HUGE_PAGE * HUGE_PAGE; end >= start + HUGE_PAGE; end -= HUGE_PAGE)
        madvise((gpointer)(end - HUGE_PAGE), HUGE_PAGE, MADV_POPULATE_WRITE);
}
