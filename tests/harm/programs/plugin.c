#include <stdlib.h>

static __thread char scratch[300];

void *plugin_allocate(size_t size)
{
    scratch[size % sizeof scratch]++;
    return malloc(size);
}
