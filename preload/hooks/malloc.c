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
    return ls_allocation_end(allocation, LS_HOOK_MALLOC, ls_real.malloc(size), size, 0);
}

HOOK void free(void *block)
{
    ls_free(LS_CALLER(), block);
}

HOOK void *calloc(size_t count, size_t size)
{
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    return ls_allocation_end(allocation, LS_HOOK_CALLOC, ls_real.calloc(count, size), count * size, SIZE_MAX);
}

LS_INLINE void *resize(LsCaller caller, void *block, size_t size)
{
    LsAllocation allocation = ls_allocation_begin(caller);
    size_t kept = ls_resize_begin(allocation, block);
    void *resized = kept && kept < size
                        ? ls_quarantine_grow(allocation.thread, ls_place_of(caller), block, kept, size)
                        : ls_real.realloc(block, size);
    return ls_resize_end(allocation, resized, size, kept, size == 0);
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

/* Looked up before libc's exports are redirected to us. */
static struct {
    __typeof__(&memalign) memalign;
    __typeof__(&aligned_alloc) aligned_alloc;
    __typeof__(&posix_memalign) posix_memalign;
    __typeof__(&valloc) valloc;
    __typeof__(&pvalloc) pvalloc;
    __typeof__(&malloc_usable_size) malloc_usable_size;
    __typeof__(&malloc_trim) malloc_trim;
} next;

static void resolve_rarer_functions(void)
{
    if (ls_likely(next.malloc_trim))
        return;
    next.memalign = LS_NEXT(memalign);
    next.aligned_alloc = LS_NEXT(aligned_alloc);
    next.posix_memalign = LS_NEXT(posix_memalign);
    next.valloc = LS_NEXT(valloc);
    next.pvalloc = LS_NEXT(pvalloc);
    next.malloc_usable_size = LS_NEXT(malloc_usable_size);
    next.malloc_trim = LS_NEXT(malloc_trim);
}

LS_INLINE LsAllocation begin_aligned(LsCaller caller)
{
    resolve_rarer_functions();
    return ls_allocation_begin(caller);
}

/* An allocator that lacks a function leaves it to libc, and cannot be asked about the block. */
LS_INLINE void *end_aligned(LsAllocation allocation, void *function, void *block, size_t size)
{
    bool is_allocators = ls_range_contains(ls_real.allocator.range, (uintptr_t)function);
    return ls_allocation_end(allocation, LS_HOOK_ALIGNED, block, size, is_allocators ? 0 : SIZE_MAX);
}

HOOK void *memalign(size_t alignment, size_t size)
{
    LsAllocation allocation = begin_aligned(LS_CALLER());
    return end_aligned(allocation, next.memalign, next.memalign(alignment, size), size);
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
    LsAllocation allocation = begin_aligned(LS_CALLER());
    return end_aligned(allocation, next.aligned_alloc, next.aligned_alloc(alignment, size), size);
}

HOOK int posix_memalign(void **result, size_t alignment, size_t size)
{
    LsAllocation allocation = begin_aligned(LS_CALLER());
    int error = next.posix_memalign(result, alignment, size);
    end_aligned(allocation, next.posix_memalign, error ? NULL : *result, size);
    return error;
}

HOOK void *valloc(size_t size)
{
    LsAllocation allocation = begin_aligned(LS_CALLER());
    return end_aligned(allocation, next.valloc, next.valloc(size), size);
}

HOOK void *pvalloc(size_t size)
{
    LsAllocation allocation = begin_aligned(LS_CALLER());
    return end_aligned(allocation, next.pvalloc, next.pvalloc(size), ls_page_up(size));
}

/* A program that asks may keep pointers in the spare bytes, so the check must read those too. */
HOOK size_t malloc_usable_size(void *block)
{
    resolve_rarer_functions();
    size_t usable = next.malloc_usable_size(block);
    LsThread *thread = block && ls_connection.settings.leak_check
                           ? ls_thread_enter(LS_CALLER(), LS_ENTER_TO_ALLOCATE)
                           : NULL;
    if (thread) {
        ls_ring_reserve(thread, 2);
        ls_ring_stamp(thread);
        ls_ring_put(thread, ls_event_word(LS_EVENT_USABLE, 0, (uintptr_t)block));
        ls_ring_put(thread, usable);
        ls_ring_publish(thread);
        ls_thread_leave(thread);
    }
    return usable;
}

HOOK int malloc_trim(size_t padding)
{
    resolve_rarer_functions();
    LsThread *thread = ls_thread_enter(LS_CALLER(), LS_ENTER_TO_ALLOCATE);
    if (thread) {
        ls_quarantine_release_all(thread);
        ls_thread_leave(thread);
    }
    return next.malloc_trim(padding);
}

/* A plugin opened with RTLD_DEEPBIND looks in libc before it looks in us. Hooking dlopen instead would change
 * whose RUNPATH is searched. */
static void redirect_libc_to_hooks(void)
{
    static const char *const names[] = {
        "malloc",        "free",           "calloc", "realloc", "reallocarray",       "memalign",
        "aligned_alloc", "posix_memalign", "valloc", "pvalloc", "malloc_usable_size",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        ls_module_redirect_export(&ls_real.libc, names[i], ls_module_export(&ls_real.helper, names[i]));
}

void ls_malloc_hooks_prepare(void)
{
    resolve_rarer_functions();
    ls_quarantine_prepare();
    if (ls_real.is_glibc)
        redirect_libc_to_hooks();
    else
        ls_allocator_hooks_prepare();
}
