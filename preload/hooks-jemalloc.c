/* jemalloc's own allocation functions. Exporting these would make programs believe that jemalloc is present,
 * so they are spliced in only where it is. */
#include "hooks.h"
#include "recording.h"

enum { ZERO_FLAG = 0x40 };

static struct {
    void *(*mallocx)(size_t, int);
    void *(*rallocx)(void *, size_t, int);
    size_t (*xallocx)(void *, size_t, size_t, int);
    void (*dallocx)(void *, int);
    void (*sdallocx)(void *, size_t, int);
} next;

LS_LEAVES_NO_TRACE static void *hook_mallocx(size_t size, int flags)
{
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    return ls_allocation_end(allocation, LS_HOOK_MALLOC, next.mallocx(size, flags), size,
                             flags & ZERO_FLAG ? SIZE_MAX : 0);
}

LS_LEAVES_NO_TRACE static void *hook_rallocx(void *block, size_t size, int flags)
{
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    size_t kept = ls_resize_begin(allocation, block);
    return ls_resize_end(allocation, next.rallocx(block, size, flags), size, kept, false);
}

LS_LEAVES_NO_TRACE static size_t hook_xallocx(void *block, size_t size, size_t extra, int flags)
{
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    size_t kept = ls_resize_begin(allocation, block);
    size_t new_size = next.xallocx(block, size, extra, flags);
    ls_resize_end(allocation, new_size >= size ? block : NULL, new_size, kept, false);
    return new_size;
}

/* The flags may name a cache or an arena that the program is about to destroy, so these are never held back.
 */
LS_INLINE void report_free(LsCaller caller, void *block)
{
    LsThread *thread = LS_SAMPLES ? NULL : ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE);
    if (thread) {
        if (LS_COUNTS)
            ls_counters_report(thread, LS_PROFILE_DEATH, block);
        ls_ring_send_address(thread, LS_EVENT_FREE, block);
        ls_thread_leave(thread);
    }
}

static void hook_dallocx(void *block, int flags)
{
    report_free(LS_CALLER(), block);
    next.dallocx(block, flags);
}

static void hook_sdallocx(void *block, size_t size, int flags)
{
    report_free(LS_CALLER(), block);
    /* A small block may have been padded. */
    if (LS_COUNTS)
        next.dallocx(block, flags);
    else
        next.sdallocx(block, size, flags);
}

static void *splice_in(const char *name, void *hook)
{
    void *real = ls_module_export(&ls_real.allocator, name);
    if (real) {
        ls_module_redirect_export(&ls_real.allocator, name, hook);
        ls_module_rebind_users(&ls_real.allocator, real, hook);
    }
    return real;
}

void ls_jemalloc_hooks_prepare(void)
{
    next.mallocx = splice_in("mallocx", hook_mallocx);
    next.rallocx = splice_in("rallocx", hook_rallocx);
    next.xallocx = splice_in("xallocx", hook_xallocx);
    next.dallocx = splice_in("dallocx", hook_dallocx);
    next.sdallocx = splice_in("sdallocx", hook_sdallocx);
}
