/* A malloc that counts the bytes in use, and takes its blocks from a jemalloc with a prefix. */
#include <stddef.h>

void *_rjem_malloc(size_t), *_rjem_calloc(size_t, size_t), *_rjem_realloc(void *, size_t), _rjem_free(void *);
size_t _rjem_malloc_usable_size(const void *);

static _Atomic size_t bytes_in_use;

static void *add(void *block)
{
    bytes_in_use += _rjem_malloc_usable_size(block);
    return block;
}

static void *subtract(void *block)
{
    bytes_in_use -= _rjem_malloc_usable_size(block);
    return block;
}

void *malloc(size_t size)
{
    return add(_rjem_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return add(_rjem_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    return add(_rjem_realloc(subtract(block), size));
}

void free(void *block)
{
    _rjem_free(subtract(block));
}
