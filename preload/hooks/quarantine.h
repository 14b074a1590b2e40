/* Keeps stale pointers from hiding leaks: new blocks are cleared, and freed ones are held back for a while,
 * so that a dangling pointer does not come to name a new block. */
#pragma once

#include "hooks/real.h"
#include "transport/thread.h"

#include <string.h>

enum { LS_LARGEST_SMALL_BLOCK = 64 * 1024 };

/* MALLOC_PERTURB_, with which glibc fills new blocks itself; or 0. */
extern int ls_perturb_byte;

void ls_quarantine_prepare(void);

/* Touches only the pages that are resident. */
void ls_clear_large(char *start, size_t size);

LS_INLINE void ls_clear(char *start, size_t size)
{
    if (ls_likely(size <= LS_LARGEST_SMALL_BLOCK))
        memset(start, 0, size);
    else
        ls_clear_large(start, size);
}

/* Clears a block from `kept` on, to the end of what the allocator set aside. */
LS_INLINE void ls_clear_new_block(void *block, size_t kept, size_t size)
{
    size_t usable = ls_real_usable_size(block);
    size_t end = usable > size ? usable : size;
    if (ls_unlikely(end <= kept || ls_real_is_freshly_mapped(block)))
        return;
    /* glibc fills neither a block from its cache nor what a realloc leaves over. */
    if (ls_unlikely(ls_perturb_byte))
        memset((char *)block + kept, ls_perturb_byte ^ 0xff, end - kept);
    else
        ls_clear((char *)block + kept, end - kept);
}

/* Tells the callers of one wrapper apart too, as their stacks differ in depth. */
LS_INLINE uintptr_t ls_place_of(LsCaller caller)
{
    return caller.pc + (caller.sp << 16);
}

/* Frees `block`, now or later. */
void ls_quarantine_free(LsThread *thread, uintptr_t place, void *block);

/* A realloc to more than `usable`, which may hold the old block back. */
void *ls_quarantine_grow(LsThread *thread, uintptr_t place, void *block, size_t usable, size_t size);

void ls_quarantine_release_all(LsThread *thread);
