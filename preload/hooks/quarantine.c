#include "hooks/quarantine.h"

#include <stdlib.h>

/* Holding every block back would make each allocation a cache miss. So the first blocks that a process frees
 * or outgrows are all held, which settles the matter for most tests. After that, only those from places that
 * rarely give one up are held. Busy places cost nothing then, and do not push the others' blocks out. */
enum {
    OPENING_BYTES = 16 << 20,
    ALLOWANCE_STEP = 128 << 10,
    LARGEST_HELD_BLOCK = (1 << 20) - 1,
    BUSY_TALLY = 1024,
    BYTES_PER_TALLY = 16 << 10,
    AGE_BYTES = 64 << 20, /* a block that was held for ever could keep the heap from shrinking */
    AGES_PER_TALLY = 16,
    ADDRESS_BITS = 47, /* an entry holds the block's size, in words, above its address */
};

int ls_perturb_byte;
static _Atomic long opening_bytes_left = OPENING_BYTES;

void ls_quarantine_prepare(void)
{
    const char *perturb = secure_getenv("MALLOC_PERTURB_");
    ls_perturb_byte = perturb && ls_real.is_glibc ? (int)strtol(perturb, NULL, 0) & 0xff : 0;
}

void ls_clear_large(char *start, size_t size)
{
    unsigned char resident[256] = {0};
    uintptr_t at = (uintptr_t)start, end = at + size;
    while (at < end) {
        uintptr_t first_page = ls_page_down(at);
        size_t span = end - first_page < sizeof resident * LS_PAGE_SIZE ? end - first_page
                                                                        : sizeof resident * LS_PAGE_SIZE;
        if (ls_syscall(SYS_mincore, first_page, span, resident) != 0)
            return;
        for (size_t page = 0; at < first_page + span; page++) {
            uintptr_t stop = ls_page_down(at) + LS_PAGE_SIZE < end ? ls_page_down(at) + LS_PAGE_SIZE : end;
            if (resident[page] & 1)
                memset((void *)at, 0, stop - at);
            at = stop;
        }
    }
}

/* glibc marks a freed block in its second word, and so do we, to notice a double free as it would. */
static uintptr_t *mark_of(void *block)
{
    return (uintptr_t *)block + 1;
}

static uintptr_t held_mark(const void *block)
{
    return ~(uintptr_t)block;
}

static void release_oldest(LsQuarantine *quarantine)
{
    uintptr_t entry = quarantine->lists->entries[quarantine->oldest];
    void *block = (void *)(entry & ((1UL << ADDRESS_BITS) - 1));
    quarantine->oldest = (quarantine->oldest + 1) % LS_QUARANTINE_ENTRIES;
    quarantine->count--;
    quarantine->bytes -= (entry >> ADDRESS_BITS) * sizeof entry;
    if (ls_real.is_glibc && *mark_of(block) == held_mark(block))
        *mark_of(block) = 0;
    ls_real.free(block);
}

void ls_quarantine_release_all(LsThread *thread)
{
    while (thread->quarantine.count)
        release_oldest(&thread->quarantine);
    thread->quarantine.oldest = 0;
    thread->slot->held_bytes = 0;
}

static void widen_or_settle(LsThread *thread)
{
    LsQuarantine *quarantine = &thread->quarantine;
    quarantine->allowed_bytes += ALLOWANCE_STEP;
    if (quarantine->count == LS_QUARANTINE_ENTRIES ||
        atomic_fetch_sub(&opening_bytes_left, ALLOWANCE_STEP) <= 0) {
        bool held_much = quarantine->bytes > LARGEST_HELD_BLOCK;
        ls_quarantine_release_all(thread);
        quarantine->is_steady = true;
        /* Left in glibc's fast lists, all those blocks would be handed out in turn, and miss the cache for
         * ever. A request too large for its cache makes it merge them. */
        if (held_much && ls_real.is_glibc)
            ls_real.free(ls_real.malloc(LS_PAGE_SIZE));
    }
}

LS_SLOW_PATH static void hold(LsThread *thread, void *block, size_t size)
{
    LsQuarantine *quarantine = &thread->quarantine;
    /* A mapping that is no block is a root. */
    if (ls_real_is_freshly_mapped(block))
        ls_clear(block, size);
    else if (ls_perturb_byte)
        memset(block, ls_perturb_byte, size);
    if (ls_real.is_glibc)
        *mark_of(block) = held_mark(block);
    while (quarantine->bytes + size > quarantine->allowed_bytes ||
           quarantine->count == LS_QUARANTINE_ENTRIES) {
        if (!quarantine->is_steady)
            widen_or_settle(thread);
        else if (quarantine->count)
            release_oldest(quarantine);
        else
            break;
    }
    quarantine->lists->entries[(quarantine->oldest + quarantine->count++) % LS_QUARANTINE_ENTRIES] =
        size / sizeof size << ADDRESS_BITS | (uintptr_t)block;
    thread->slot->held_bytes = quarantine->bytes += size & -sizeof size;
}

LS_SLOW_PATH static void grow_older(LsThread *thread)
{
    LsQuarantine *quarantine = &thread->quarantine;
    ls_quarantine_release_all(thread);
    quarantine->passed_bytes = 0;
    if (++quarantine->age % AGES_PER_TALLY == 0)
        memset(quarantine->lists->tallies, 0, sizeof quarantine->lists->tallies);
}

LS_INLINE bool should_hold(LsThread *thread, uintptr_t place, size_t size)
{
    LsQuarantine *quarantine = &thread->quarantine;
    uint16_t *tally =
        &quarantine->lists
             ->tallies[(place + __builtin_clzl(size)) * 0x9e3779b97f4a7c15 >> (64 - LS_TALLY_BITS)];
    if (ls_unlikely(*tally < BUSY_TALLY || !quarantine->is_steady) && size <= LARGEST_HELD_BLOCK) {
        *tally += *tally < BUSY_TALLY ? 1 + size / BYTES_PER_TALLY : 0;
        return true;
    }
    if (ls_unlikely((quarantine->passed_bytes += size) > AGE_BYTES))
        grow_older(thread);
    return false;
}

static bool is_held(void *block)
{
    return ls_real.is_glibc && *mark_of(block) == held_mark(block);
}

/* In a forked child the whole inherited heap is a root, free memory included. */
LS_INLINE void wipe_in_child(void *block, size_t size)
{
    if (ls_unlikely(ls_connection.number > 1) && !ls_real_is_freshly_mapped(block))
        ls_clear(block, size);
}

void ls_quarantine_free(LsThread *thread, uintptr_t place, void *block)
{
    /* What is plainly no block goes straight to the allocator, which complains as it would without us. */
    size_t size = (uintptr_t)block % sizeof size == 0 ? ls_real_usable_size(block) : 0;
    if (ls_likely(size != 0 && size <= UINT32_MAX)) {
        if (ls_unlikely(is_held(block))) {
            ls_quarantine_release_all(thread);
        } else {
            wipe_in_child(block, size);
            if (should_hold(thread, place, size)) {
                hold(thread, block, size);
                return;
            }
        }
    }
    ls_real.free(block);
}

void *ls_quarantine_grow(LsThread *thread, uintptr_t place, void *block, size_t usable, size_t size)
{
    bool holds = usable <= LARGEST_HELD_BLOCK && !is_held(block) && should_hold(thread, place, usable);
    void *moved = holds ? ls_real.malloc(size) : NULL;
    if (!moved)
        return ls_real.realloc(block, size);
    memcpy(moved, block, usable);
    wipe_in_child(block, usable);
    hold(thread, block, usable);
    return moved;
}
