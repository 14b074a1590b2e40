/* An allocator with lists of free blocks by size. It gets memory from mmap, sbrk or an array. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GRAIN = 16, N_LISTS = 512, ARENA_SIZE = 4 << 20 };

typedef struct Header {
    size_t grains;
    struct Header *next;
} Header;

static Header *lists[N_LISTS];
static char *arena;
static size_t used;
static void *volatile latest; /* which must not keep a block alive */

#ifdef NEEDS_SETUP
static int is_ready;

__attribute__((constructor)) static void set_up(void)
{
    is_ready = 1;
}
#endif

static char *get_arena(void)
{
#if defined(MMAP)
    return mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#elif defined(SBRK)
    return sbrk(ARENA_SIZE);
#else
    static _Alignas(GRAIN) char array[ARENA_SIZE];
    return array;
#endif
}

void *malloc(size_t size)
{
#ifdef NEEDS_SETUP
    if (!is_ready)
        abort();
#endif
    size_t grains = size / GRAIN + 2;
    Header *header = grains < N_LISTS ? lists[grains] : NULL;
    if (header) {
        lists[grains] = header->next;
    } else {
        arena = arena ?: get_arena();
        header = (Header *)(arena + used);
        used += grains * GRAIN;
        header->grains = grains;
    }
    return latest = header + 1;
}

void give_back(Header *header)
{
    if (header->grains < N_LISTS) {
        header->next = lists[header->grains];
        lists[header->grains] = header;
    }
}

void free(void *block)
{
    if (block)
        give_back((Header *)block - 1);
}

void *calloc(size_t count, size_t size)
{
    return memset(malloc(count * size), 0, count * size);
}

void *realloc(void *block, size_t size)
{
    size_t old_size = block ? (((Header *)block)[-1].grains - 1) * GRAIN : 0;
    void *moved = memcpy(malloc(size), block, old_size < size ? old_size : size);
    free(block);
    return moved;
}
