/* The C allocation functions. */
#include "hooks/hooks.h"
#include "hooks/recording.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#define HOOK LS_EXPORT LS_LEAVES_NO_TRACE

HOOK void *malloc(size_t size)
{
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    return ls_allocation_end(allocation, LS_HOOK_MALLOC, LS_WITH_ROOM(ls_real.malloc(size)), size, 0);
}

HOOK void free(void *block)
{
    ls_free(LS_CALLER(), block);
}

HOOK void *calloc(size_t count, size_t size)
{
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    return ls_allocation_end(allocation, LS_HOOK_CALLOC, LS_WITH_ROOM(ls_real.calloc(count, size)),
                             count * size, SIZE_MAX);
}

/* How many bytes of the resized block will be the program's: all, unless the allocator says otherwise. */
LS_INLINE size_t kept_by_resize(void *block)
{
    size_t usable = ls_clears_blocks() && ls_real_seems_a_block(block) ? ls_real.usable_size(block) : 0;
    return usable ? usable : SIZE_MAX;
}

LS_INLINE void *resize(LsCaller caller, void *block, size_t size)
{
    LsAllocation allocation = ls_allocation_begin(caller);
    size_t kept = ls_resize_begin(allocation, block) ? kept_by_resize(block) : 0;
    uint32_t place = ls_place_of(caller);
    void *resized = kept && kept < size && ls_connection.settings.leak_check &&
                            !ls_quarantine_skips(allocation.thread, place, block)
                        ? ls_quarantine_grow(allocation.thread, place, block, kept, size)
                        : ls_real.realloc(block, size);
    if (ls_unlikely(!resized) && size && ls_quarantine_make_room())
        resized = ls_real.realloc(block, size);
    return ls_resize_end(allocation, resized, size, kept < size ? kept : size, size == 0);
}

HOOK void *realloc(void *block, size_t size)
{
    return resize(LS_CALLER(), block, size);
}

HOOK void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (!__builtin_mul_overflow(count, size, &total))
        return resize(LS_CALLER(), block, total);
    errno = ENOMEM;
    return NULL;
}

/* An allocator that lacks a function leaves it to libc, and cannot be asked about the block. */
LS_INLINE void *end_aligned(LsAllocation allocation, void *function, void *block, size_t size)
{
    bool is_allocators = ls_range_contains(ls_real.allocator.range, (uintptr_t)function);
    return ls_allocation_end(allocation, LS_HOOK_ALIGNED, block, size, is_allocators ? 0 : SIZE_MAX);
}

HOOK void *memalign(size_t alignment, size_t size)
{
    __auto_type next = LS_NEXT(memalign);
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    return end_aligned(allocation, next, LS_WITH_ROOM(next(alignment, size)), size);
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
    __auto_type next = LS_NEXT(aligned_alloc);
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    return end_aligned(allocation, next, LS_WITH_ROOM(next(alignment, size)), size);
}

HOOK int posix_memalign(void **result, size_t alignment, size_t size)
{
    __auto_type next = LS_NEXT(posix_memalign);
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    int error = next(result, alignment, size);
    if (error == ENOMEM && ls_quarantine_make_room())
        error = next(result, alignment, size);
    end_aligned(allocation, next, error ? NULL : *result, size);
    return error;
}

HOOK void *valloc(size_t size)
{
    __auto_type next = LS_NEXT(valloc);
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    return end_aligned(allocation, next, LS_WITH_ROOM(next(size)), size);
}

HOOK void *pvalloc(size_t size)
{
    __auto_type next = LS_NEXT(pvalloc);
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    return end_aligned(allocation, next, LS_WITH_ROOM(next(size)), ls_page_up(size));
}

HOOK size_t malloc_usable_size(void *block)
{
    return ls_report_usable_size(LS_CALLER(), block, LS_NEXT(malloc_usable_size)(block));
}

HOOK int malloc_trim(size_t padding)
{
    ls_quarantine_enter_and_release_all(LS_CALLER());
    return LS_NEXT(malloc_trim)(padding);
}

/* A plugin opened with RTLD_DEEPBIND looks in the allocator before it looks in us. Hooking dlopen instead
 * would change whose RUNPATH is searched. The other names are not exported, as not every system has them. */
static void redirect_allocator_to_hooks(void)
{
    /* A hook, and the names that mean the same. It ignores their further arguments. */
    static const char *const names[][7] = {
        {"malloc", "__libc_malloc"},
        {"calloc", "__libc_calloc"},
        {"realloc", "__libc_realloc"},
        {"reallocarray", "__libc_reallocarray"},
        {"memalign", "__libc_memalign"},
        {"aligned_alloc"},
        {"posix_memalign", "__posix_memalign"},
        {"valloc", "__libc_valloc"},
        {"pvalloc", "__libc_pvalloc"},
        {"malloc_usable_size", "malloc_size"},
        {"free", "__libc_free", "free_sized", "free_aligned_sized", "cfree", "__libc_cfree", "vfree"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *hook = ls_module_export(&ls_real.helper, names[i][0]);
        for (size_t j = 0; j < sizeof *names / sizeof **names && names[i][j]; j++)
            ls_module_redirect_export(&ls_real.allocator, names[i][j], hook);
    }
}

void ls_malloc_hooks_prepare(void)
{
    ls_clearing_prepare();
    ls_quarantine_prepare();
    ls_allocator_hooks_prepare();
    /* An unknown malloc may be built on its own other names. */
    if (ls_real.is_glibc || ls_real.n_dedicated)
        redirect_allocator_to_hooks();
    ls_module_rebind_users(&ls_real.allocator, ls_real.helper.range);
}
