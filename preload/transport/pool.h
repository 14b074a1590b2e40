/* Memory for the threads' own state. It is mapped in ever larger chunks, since the kernel limits a process's
 * count of mappings (vm.max_map_count). */
#pragma once

#include "system.h"

typedef struct {
    LsLock lock;
    char *next;
    size_t left, total; /* bytes */
} LsPool;

/* How much to map once `total` is used up. About a fifth at most lies unused. */
static inline size_t ls_pool_growth(size_t total)
{
    return total / 4;
}

/* Whole pages, zeroed; or NULL. */
void *ls_pool_take(LsPool *pool, size_t size);

/* Frees the pages. Their addresses are not used again. */
void ls_pool_discard(void *start, size_t size);
