/* Clears new blocks, since a pointer that was left in recycled memory would hide a leak. */
#pragma once

#include "hooks/real.h"
#include "profiles/profile.h"
#include "transport/connection.h"

#include <string.h>

enum { LS_LARGEST_SMALL_BLOCK = 64 * 1024 };

/* MALLOC_PERTURB_, with which glibc fills new and freed blocks itself; or 0. */
extern int ls_perturb_byte;

void ls_clearing_prepare(void);

LS_INLINE bool ls_clears_blocks(void)
{
    return ls_profile.reads_blocks || ls_connection.settings.leak_check;
}

/* Passes `visit` the parts of a range that are in resident pages, one page's at a time, until it returns
 * true. Returns whether it did. */
bool ls_search_resident_pages(char *start, size_t size, bool (*visit)(char *part, size_t size, void *data),
                              void *data);

/* Touches only the pages that are resident. */
void ls_clear_large(char *block, size_t from, size_t to);

LS_INLINE void ls_clear(char *block, size_t from, size_t to)
{
    if (ls_likely(to - from <= LS_LARGEST_SMALL_BLOCK))
        memset(block + from, 0, to - from);
    else
        ls_clear_large(block, from, to);
}

/* Clears a block from `kept` on, to the end of what the allocator says that it set aside. */
LS_INLINE void ls_clear_new_block(LsUsableSize usable_size, void *block, size_t kept, size_t size)
{
    size_t usable = usable_size(block);
    size_t end = usable > size ? usable : size;
    if (ls_unlikely(end <= kept))
        return;
    /* glibc fills neither a block from its cache nor what a realloc leaves over. */
    if (ls_unlikely(ls_perturb_byte))
        memset((char *)block + kept, ls_perturb_byte ^ 0xff, end - kept);
    else
        ls_clear(block, kept, end);
}

/* Until the app knows a forked child's inherited blocks, its whole heap is a root, free memory included. */
LS_INLINE void ls_wipe_in_child(void *block)
{
    if (ls_unlikely(ls_connection.number > 1) && ls_connection.header &&
        !ls_connection.header->has_inherited && ls_real_seems_a_block(block))
        ls_clear(block, 0, ls_real.usable_size(block));
}
