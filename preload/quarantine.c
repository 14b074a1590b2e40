#include "quarantine.h"

#include <stdlib.h>

/* No window is long enough for a long run, and a large one costs cache misses. So the first blocks that a
 * process frees or outgrows are all held, which settles the matter for most tests, and after that each thread
 * holds a few. */
enum {
    OPENING_BYTES = 16 << 20,
    STEADY_BYTES = 32 << 10,
    LARGEST_OPENING_BLOCK = (1 << 20) - 1,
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
    uintptr_t entry = quarantine->entries[quarantine->oldest];
    void *block = (void *)(entry & ((1UL << ADDRESS_BITS) - 1));
    quarantine->oldest = (quarantine->oldest + 1) & quarantine->mask;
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

LS_SLOW_PATH static void widen_or_settle(LsThread *thread)
{
    LsQuarantine *quarantine = &thread->quarantine;
    size_t step = 2 * LS_LARGEST_SMALL_BLOCK;
    if (quarantine->count + 1 < LS_QUARANTINE_ENTRIES && atomic_fetch_sub(&opening_bytes_left, step) > 0) {
        quarantine->mask = LS_QUARANTINE_ENTRIES - 1;
        quarantine->allowed_bytes += step;
        return;
    }
    ls_quarantine_release_all(thread);
    quarantine->mask = STEADY_BYTES / 32 - 1;
    quarantine->allowed_bytes = STEADY_BYTES;
    quarantine->is_steady = true;
}

LS_INLINE void hold(LsThread *thread, void *block, size_t size)
{
    LsQuarantine *quarantine = &thread->quarantine;
    if (ls_unlikely(ls_perturb_byte))
        memset(block, ls_perturb_byte, size);
    if (ls_real.is_glibc)
        *mark_of(block) = held_mark(block);
    while (quarantine->bytes + size > quarantine->allowed_bytes || quarantine->count > quarantine->mask) {
        if (ls_unlikely(!quarantine->is_steady))
            widen_or_settle(thread);
        else if (quarantine->count)
            release_oldest(quarantine);
        else
            break;
    }
    quarantine->entries[(quarantine->oldest + quarantine->count++) & quarantine->mask] =
        size / sizeof size << ADDRESS_BITS | (uintptr_t)block;
    thread->slot->held_bytes = quarantine->bytes += size & -sizeof size;
}

static bool is_held(void *block)
{
    return ls_real.is_glibc && *mark_of(block) == held_mark(block);
}

LS_SLOW_PATH static void free_large(LsThread *thread, void *block, size_t size)
{
    bool holds = !thread->quarantine.is_steady && size <= LARGEST_OPENING_BLOCK;
    /* A mapping that is no block is a root. */
    if (ls_real_is_freshly_mapped(block) ? holds : ls_connection.number > 1)
        ls_clear(block, size);
    if (holds)
        hold(thread, block, size);
    else
        ls_real.free(block);
}

void ls_quarantine_free(LsThread *thread, void *block)
{
    /* What is plainly no block goes straight to the allocator, which complains as it would without us. */
    size_t size = (uintptr_t)block % sizeof size == 0 ? ls_real_usable_size(block) : 0;
    if (ls_unlikely(size == 0 || size > UINT32_MAX)) {
        ls_real.free(block);
    } else if (ls_unlikely(is_held(block))) {
        ls_quarantine_release_all(thread);
        ls_real.free(block);
    } else if (ls_unlikely(size > LS_LARGEST_SMALL_BLOCK || ls_real_is_freshly_mapped(block))) {
        free_large(thread, block, size);
    } else {
        /* In a forked child the whole inherited heap is a root, free memory included. */
        if (ls_unlikely(ls_connection.number > 1))
            memset(block, 0, size);
        hold(thread, block, size);
    }
}

void *ls_quarantine_grow(LsThread *thread, void *block, size_t usable, size_t size)
{
    void *moved = usable <= LARGEST_OPENING_BLOCK && !is_held(block) ? ls_real.malloc(size) : NULL;
    if (!moved)
        return ls_real.realloc(block, size);
    memcpy(moved, block, usable);
    ls_quarantine_free(thread, block);
    return moved;
}
