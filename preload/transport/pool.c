#include "transport/pool.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static bool add_chunk(LsPool *pool, size_t size)
{
    /* With the rings, a third here makes about half. The rest of a limited address space is the program's. */
    struct rlimit space = {RLIM_INFINITY};
    ls_syscall(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
    char *chunk = !pool->total || pool->total + size <= space.rlim_cur / 3 ? ls_map(size) : NULL;
    if (!chunk)
        return false;
    /* Most of it is never touched. */
    ls_syscall(SYS_madvise, chunk, size, MADV_NOHUGEPAGE);
    pool->next = chunk;
    pool->left = size;
    pool->total += size;
    return true;
}

void *ls_pool_take(LsPool *pool, size_t size)
{
    size = ls_page_up(size);
    void *start = NULL;
    ls_lock(&pool->lock);
    if (size <= pool->left || add_chunk(pool, size + ls_page_down(ls_pool_growth(pool->total))) ||
        add_chunk(pool, size)) {
        start = pool->next;
        pool->next += size;
        pool->left -= size;
    }
    ls_unlock(&pool->lock);
    return start;
}

void ls_pool_discard(void *start, size_t size)
{
    /* Locked pages stay, and a check would take what they hold for the program's. */
    if (ls_syscall(SYS_madvise, start, size, MADV_DONTNEED) != 0)
        memset(start, 0, size);
}
