/* A malloc that puts a header before each of glibc's blocks. */
#include <string.h>

void *__libc_malloc(size_t);
void __libc_free(void *);

enum { HEADER = 16 };

static void *resize(void *block, size_t size)
{
    size_t *header = __libc_malloc(size + HEADER);
    *header = size;
    if (block) {
        size_t *old = (size_t *)((char *)block - HEADER);
        memcpy((char *)header + HEADER, block, *old < size ? *old : size);
        __libc_free(old);
    }
    return (char *)header + HEADER;
}

/* With HOOKED, nothing shows that resize() is the allocator's. */
#ifdef HOOKED
static void *(*volatile hook)(void *, size_t);

__attribute__((constructor)) static void set_hook(void)
{
    hook = resize;
}
#else
#define hook resize
#endif

void *malloc(size_t size)
{
    return hook(NULL, size);
}

void *calloc(size_t count, size_t size)
{
    return memset(hook(NULL, count * size), 0, count * size);
}

void *realloc(void *block, size_t size)
{
    return hook(block, size);
}

void free(void *block)
{
    if (block)
        __libc_free((char *)block - HEADER);
}
