/* Makes each of C's allocation calls twice, and frees one of the two blocks. */
#include "common.h"

#include <malloc.h>

static void *by_posix_memalign(size_t size)
{
    void *block;
    return posix_memalign(&block, 64, size) == 0 ? block : NULL;
}

static void *by_asprintf(void)
{
    char *text;
    return asprintf(&text, "%s", "7 long") > 0 ? text : NULL;
}

int main(void)
{
    for (int round = 0; round < 2; round++) {
        void *blocks[] = {
            malloc(1),
            calloc(2, 5),
            realloc(NULL, 100),
            realloc(malloc(5), 1000),
            reallocarray(NULL, 100, 100),
            memalign(32, 20),
            aligned_alloc(64, 128),
            by_posix_memalign(200),
            valloc(2000),
            strdup("12"),
            strndup("12345", 3),
            realpath("/", NULL),
            by_asprintf(),
        };
        for (size_t i = 0; round == 0 && i < sizeof blocks / sizeof *blocks; i++)
            free(blocks[i]);
    }
    /* jemalloc leaves this one to libc, and could not free it. */
    use(pvalloc(1));
    return 0;
}
