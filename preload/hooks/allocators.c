/* The functions that jemalloc, tcmalloc and mimalloc have beside the standard ones. Exporting these would
 * make programs believe that the allocator is present, so they are spliced in only where it is. */
#include "hooks/hooks.h"
#include "hooks/recording.h"

/* None has more than four arguments, all in registers, so one type serves for passing any of them on. */
#define ARGUMENTS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d
typedef void *(*Function)(ARGUMENTS);

enum { JEMALLOC_ZEROES = 0x40 };

/* The name, the block's size, and whether it comes with its contents set. */
#define ALLOCATING(X)                                                                                        \
    X(mallocx, a, b &JEMALLOC_ZEROES)                                                                        \
    X(tc_malloc, a, false)                                                                                   \
    X(tc_malloc_skip_new_handler, a, false)                                                                  \
    X(tc_calloc, (a) * (b), true)                                                                            \
    X(tc_memalign, b, false)                                                                                 \
    X(mi_malloc, a, false)                                                                                   \
    X(mi_malloc_small, a, false)                                                                             \
    X(mi_malloc_aligned, a, false)                                                                           \
    X(mi_mallocn, (a) * (b), false)                                                                          \
    X(mi_zalloc, a, true)                                                                                    \
    X(mi_zalloc_small, a, true)                                                                              \
    X(mi_zalloc_aligned, a, true)                                                                            \
    X(mi_calloc, (a) * (b), true)                                                                            \
    X(mi_calloc_aligned, (a) * (b), true)

/* The name, the new size, and whether the block is gone if the result is null. */
#define RESIZING(X)                                                                                          \
    X(rallocx, b, false)                                                                                     \
    X(tc_realloc, b, b == 0)                                                                                 \
    X(mi_realloc, b, false)                                                                                  \
    X(mi_realloc_aligned, b, false)                                                                          \
    X(mi_reallocn, (b) * (c), false)                                                                         \
    X(mi_reallocf, b, true)                                                                                  \
    X(mi_rezalloc, b, false)                                                                                 \
    X(mi_recalloc, (b) * (c), false)

#define FREEING(X)                                                                                           \
    X(dallocx)                                                                                               \
    X(tc_free)                                                                                               \
    X(mi_free)                                                                                               \
    X(mi_free_aligned)

/* The name, and that of a function which needs no size, and takes the arguments that follow the size. */
#define FREEING_SIZED(X)                                                                                     \
    X(sdallocx, dallocx)                                                                                     \
    X(tc_free_sized, tc_free)                                                                                \
    X(mi_free_size, mi_free)                                                                                 \
    X(mi_free_size_aligned, mi_free_aligned)

#define ALL(X) ALLOCATING(X) RESIZING(X) FREEING(X) FREEING_SIZED(X) X(xallocx)

#define DECLARE_NEXT(name, ...) static Function next_##name;
ALL(DECLARE_NEXT)

#define DEFINE_ALLOCATING(name, size, is_set)                                                                \
    LS_LEAVES_NO_TRACE static void *hook_##name(ARGUMENTS)                                                   \
    {                                                                                                        \
        LsAllocation allocation = ls_allocation_begin(LS_CALLER());                                          \
        return ls_allocation_end(allocation, LS_HOOK_MALLOC, next_##name(a, b, c, d), size,                  \
                                 (is_set) ? SIZE_MAX : 0);                                                   \
    }
ALLOCATING(DEFINE_ALLOCATING)

#define DEFINE_RESIZING(name, size, is_gone)                                                                 \
    LS_LEAVES_NO_TRACE static void *hook_##name(ARGUMENTS)                                                   \
    {                                                                                                        \
        LsAllocation allocation = ls_allocation_begin(LS_CALLER());                                          \
        size_t kept = ls_resize_begin(allocation, (void *)a);                                                \
        return ls_resize_end(allocation, next_##name(a, b, c, d), size, kept, is_gone);                      \
    }
RESIZING(DEFINE_RESIZING)

/* It resizes in place, and returns the size that it reached. */
LS_LEAVES_NO_TRACE static void *hook_xallocx(ARGUMENTS)
{
    LsAllocation allocation = ls_allocation_begin(LS_CALLER());
    size_t kept = ls_resize_begin(allocation, (void *)a);
    void *reached = next_xallocx(a, b, c, d);
    ls_resize_end(allocation, (size_t)reached >= b ? (void *)a : NULL, (size_t)reached, kept, false);
    return reached;
}

/* The block may belong to a cache or an arena that the program is about to destroy, so it is not held back.
 */
LS_INLINE void report_free(LsCaller caller, void *block)
{
    LsThread *thread = LS_SAMPLES || !block ? NULL : ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE);
    if (thread) {
        if (LS_COUNTS)
            ls_counters_report(thread, LS_PROFILE_DEATH, block);
        ls_ring_send_address(thread, LS_EVENT_FREE, block);
        ls_thread_leave(thread);
    }
}

#define DEFINE_FREEING(name)                                                                                 \
    static void *hook_##name(ARGUMENTS)                                                                      \
    {                                                                                                        \
        report_free(LS_CALLER(), (void *)a);                                                                 \
        return next_##name(a, b, c, d);                                                                      \
    }
FREEING(DEFINE_FREEING)

/* For the access profile, a small block may have been padded. */
#define DEFINE_FREEING_SIZED(name, unsized)                                                                  \
    static void *hook_##name(ARGUMENTS)                                                                      \
    {                                                                                                        \
        report_free(LS_CALLER(), (void *)a);                                                                 \
        return LS_COUNTS ? next_##unsized(a, c, d, 0) : next_##name(a, b, c, d);                             \
    }
FREEING_SIZED(DEFINE_FREEING_SIZED)

static void splice_in(const char *name, Function *next, Function hook)
{
    *next = ls_module_export(&ls_real.allocator, name);
    if (*next) {
        ls_module_redirect_export(&ls_real.allocator, name, hook);
        ls_module_rebind_users(&ls_real.allocator, *next, hook);
    }
}

void ls_allocator_hooks_prepare(void)
{
#define SPLICE_IN(name, ...) splice_in(#name, &next_##name, hook_##name);
    ALL(SPLICE_IN)
}
