/* Hooks the functions of known-allocators.h. Exporting them would make programs believe that an allocator is
 * present, so they are spliced in only where it is. */
#include "hooks/hooks.h"
#include "hooks/known-allocators.h"
#include "hooks/recording.h"

#include <stdlib.h>

typedef struct {
    LsFunction next;
    LsUsableSize usable_size; /* of its allocator, which need not be malloc's */
} Spliced;

#define CALL_PADDED(function, a, b, c, d, e, f, ...)                                                         \
    function((uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d), (uintptr_t)(e), (uintptr_t)(f))
#define CALL(name, ...) CALL_PADDED((spliced_##name.next ?: fail), __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define USABLE_SIZE(name) (block ? spliced_##name.usable_size(block) : 0)
#define PASS_ON(name) spliced_##name.next(a, b, c, d, e, f)

/* In place of a function that the linker has left out of a program. */
static void *fail(LS_PARAMETERS)
{
    return NULL;
}

#define DECLARE(kind, name, ...) static Spliced spliced_##name;
#define DECLARE_ALL(stem, usable_size, FUNCTIONS, ...) FUNCTIONS(DECLARE)
LS_KNOWN_ALLOCATORS(DECLARE_ALL)

size_t ls_report_usable_size(LsCaller caller, const void *block, size_t usable)
{
    LsThread *thread =
        block && ls_connection.settings.leak_check ? ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE) : NULL;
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

/* The hooks are many, so they share these steps rather than inline them. */

LS_SLOW_PATH static LsAllocation begin(uintptr_t pc, uintptr_t sp, uintptr_t bp)
{
    return ls_allocation_begin((LsCaller){pc, sp, bp});
}
#define BEGIN_AT(caller) begin((caller).pc, (caller).sp, (caller).bp)
#define BEGIN() BEGIN_AT(LS_CALLER())

LS_INLINE void clear(LsAllocation allocation, const Spliced *function, void *block, size_t size, size_t kept)
{
    if (allocation.thread && block && kept != SIZE_MAX && ls_clears_blocks())
        ls_clear_new_block(function->usable_size, block, kept < size ? kept : size, size);
}

LS_SLOW_PATH LS_LEAVES_NO_TRACE static void *end(LsAllocation allocation, const Spliced *function,
                                                 void *block, size_t size, size_t kept)
{
    clear(allocation, function, block, size, kept);
    return ls_allocation_end(allocation, LS_HOOK_MALLOC, block, size, SIZE_MAX);
}

LS_SLOW_PATH LS_LEAVES_NO_TRACE static void *end_new(LsAllocation allocation, const Spliced *function,
                                                     LsHook hook, void *block, size_t size)
{
    clear(allocation, function, block, size, 0);
    return ls_allocation_end(allocation, hook, block, size, SIZE_MAX);
}

LS_SLOW_PATH static size_t begin_resize(LsAllocation allocation, const Spliced *function, uintptr_t block)
{
    if (!ls_resize_begin(allocation, (void *)block))
        return 0;
    size_t usable = ls_clears_blocks() ? function->usable_size((void *)block) : 0;
    return usable ? usable : SIZE_MAX;
}

LS_SLOW_PATH LS_LEAVES_NO_TRACE static void *end_resize(LsAllocation allocation, const Spliced *function,
                                                        void *resized, size_t size, size_t kept)
{
    clear(allocation, function, resized, size, kept);
    return ls_resize_end(allocation, resized, size, SIZE_MAX, false);
}

LS_SLOW_PATH static void *end_freeing_resize(LsAllocation allocation)
{
    return ls_resize_end(allocation, NULL, 0, SIZE_MAX, true);
}

/* The block may belong to a cache or an arena that the program is about to destroy, so it is not held back.
 * The thread stays entered, as the allocator may free it through another of its functions. */
LS_SLOW_PATH static LsThread *begin_free(uintptr_t pc, uintptr_t sp, uintptr_t block)
{
    LsThread *thread =
        ls_profile.notice_call || !block ? NULL : ls_thread_enter((LsCaller){pc, sp}, LS_ENTER_TO_ALLOCATE);
    if (thread) {
        ls_mind_tripwires(thread, (void *)block, false);
        LS_TELL_PROFILE(note_block, thread, LS_PROFILE_DEATH, (void *)block);
        ls_ring_send_address(thread, LS_EVENT_FREE, (void *)block);
    }
    return thread;
}

static void leave(LsThread *thread)
{
    if (thread)
        ls_thread_leave(thread);
}

#define HOOK(name) LS_LEAVES_NO_TRACE static void *hook_##name(LS_PARAMETERS)

#define DEFINE_ALLOCATES(name, size, is_zeroed)                                                              \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        LsAllocation allocation = BEGIN();                                                                   \
        void *block = LS_WITH_ROOM(PASS_ON(name));                                                           \
        return end(allocation, &spliced_##name, block, size, (is_zeroed) ? SIZE_MAX : 0);                    \
    }

#define DEFINE_STORES(name, size, is_filled)                                                                 \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        LsAllocation allocation = BEGIN();                                                                   \
        void *error = PASS_ON(name);                                                                         \
        if ((int)(uintptr_t)error == ENOMEM && ls_quarantine_make_room())                                    \
            error = PASS_ON(name);                                                                           \
        void *block = (int)(uintptr_t)error ? NULL : *(void **)a;                                            \
        size_t bytes = block ? (size) : 0;                                                                   \
        end(allocation, &spliced_##name, block, bytes, (is_filled) ? bytes : 0);                             \
        return error;                                                                                        \
    }

#define DEFINE_COPIES(name, size)                                                                            \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        LsAllocation allocation = BEGIN();                                                                   \
        void *block = LS_WITH_ROOM(PASS_ON(name));                                                           \
        size_t bytes = block ? (size) : 0;                                                                   \
        return end(allocation, &spliced_##name, block, bytes, bytes);                                        \
    }

/* The real function runs the new-handler, and may throw, so the thread is not entered meanwhile. */
#define DEFINE_NEW(name, hook, size, first_try)                                                              \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        LsAllocation allocation = BEGIN();                                                                   \
        void *block = end_new(allocation, &spliced_##name, hook, LS_WITH_ROOM(first_try), size);             \
        if (ls_likely(block))                                                                                \
            return block;                                                                                    \
        block = PASS_ON(name);                                                                               \
        return end_new(BEGIN(), &spliced_##name, hook, block, size);                                         \
    }

/* One that frees the block when it fails cannot be tried again. */
#define DEFINE_RESIZES(name, block, size, is_gone)                                                           \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        LsAllocation allocation = BEGIN();                                                                   \
        size_t kept = begin_resize(allocation, &spliced_##name, block);                                      \
        void *resized = (is_gone) ? PASS_ON(name) : LS_WITH_ROOM(PASS_ON(name));                             \
        return !resized && (is_gone) ? end_freeing_resize(allocation)                                        \
                                     : end_resize(allocation, &spliced_##name, resized, size, kept);         \
    }

/* A block that was padded has another size than the program says. */
#define DEFINE_FREES_SIZED(name, without_size)                                                               \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        LsThread *thread = begin_free(LS_CALLER().pc, LS_CALLER().sp, a);                                    \
        if (ls_profile.pads_blocks)                                                                          \
            without_size;                                                                                    \
        else                                                                                                 \
            PASS_ON(name);                                                                                   \
        leave(thread);                                                                                       \
        return NULL;                                                                                         \
    }

#define DEFINE_FREES(name, ...) DEFINE_FREES_SIZED(name, PASS_ON(name))

#define DEFINE_MEASURES(name, ...)                                                                           \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        return (void *)ls_report_usable_size(LS_CALLER(), (void *)a, (size_t)PASS_ON(name));                 \
    }

#define DEFINE_COMMANDS(name, may_discard)                                                                   \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        if (may_discard)                                                                                     \
            ls_quarantine_enter_and_release_all(LS_CALLER());                                                \
        return PASS_ON(name);                                                                                \
    }

#define DEFINE_OTHER(...)
#define DEFINE_MAPS(...)
#define DEFINE_SERVES(...)

#define DEFINE(kind, name, ...) DEFINE_##kind(name, __VA_ARGS__)
#define DEFINE_ALL(stem, usable_size, FUNCTIONS, ...) FUNCTIONS(DEFINE)
LS_KNOWN_ALLOCATORS(DEFINE_ALL)

#define CALL_HOOK(name, ...) CALL_PADDED(hook_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* It resizes in place, and returns the size that it reached. */
HOOK(xallocx)
{
    LsAllocation allocation = BEGIN();
    size_t kept = begin_resize(allocation, &spliced_xallocx, a);
    void *reached = PASS_ON(xallocx);
    end_resize(allocation, &spliced_xallocx, (size_t)reached >= b ? (void *)a : NULL, (size_t)reached, kept);
    return reached;
}

/* mimalloc's take a block from libc's realpath, and free it where no hook sees. */
HOOK(mi_realpath)
{
    char *path = realpath((const char *)a, (char *)b);
    if (b || !path)
        return path;
    void *copy = CALL_HOOK(mi_strdup, path);
    free(path);
    return copy;
}

HOOK(mi_heap_realpath)
{
    char *path = realpath((const char *)b, (char *)c);
    if (c || !path)
        return path;
    void *copy = CALL_HOOK(mi_heap_strdup, a, path);
    free(path);
    return copy;
}

/* It resizes *a, and returns an error number. */
HOOK(mi_reallocarr)
{
    LsAllocation allocation = BEGIN();
    size_t kept = begin_resize(allocation, &spliced_mi_reallocarr, a ? *(uintptr_t *)a : 0);
    void *error = PASS_ON(mi_reallocarr);
    bool has_failed = (int)(uintptr_t)error != 0 || !a;
    if (!has_failed && !*(void **)a)
        end_freeing_resize(allocation);
    else
        end_resize(allocation, &spliced_mi_reallocarr, has_failed ? NULL : *(void **)a, b * c, kept);
    return error;
}
#define hook_reallocarr hook_mi_reallocarr

/* An exception must not leave a resize half done, so mi_new_n runs the new-handler instead. */
HOOK(mi_new_reallocn)
{
    void *resized;
    while (!(resized = CALL_HOOK(mi_reallocn, a, b, c)))
        CALL_HOOK(mi_free, CALL_HOOK(mi_new_n, b, c));
    return resized;
}

HOOK(mi_new_realloc)
{
    return CALL_HOOK(mi_new_reallocn, a, b, 1);
}

/* An aligned block lies somewhere within what mimalloc calls the block. */
static bool report_destroyed_block(const void *heap, const void *area, char *block, size_t size, void *thread)
{
    if (block)
        ls_ring_send(thread, LS_EVENT_FREE_WITHIN, 0, &(LsRange){(uintptr_t)block, (uintptr_t)block + size},
                     sizeof(LsRange));
    return true;
}

static bool report_destroyed_heap(void *heap, void *thread)
{
    CALL(mi_heap_visit_blocks, heap, true, report_destroyed_block, thread);
    /* Some builds take the heap's own record through an entry, which makes it a block. */
    return report_destroyed_block(heap, NULL, heap, 1, thread);
}

static LsThread *begin_destroy(LsCaller caller, uintptr_t heaps)
{
    ls_quarantine_enter_and_release_all(caller);
    return ls_profile.notice_call || !heaps ? NULL : ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE);
}

HOOK(mi_heap_destroy)
{
    LsThread *thread = begin_destroy(LS_CALLER(), a);
    if (thread)
        report_destroyed_heap((void *)a, thread);
    PASS_ON(mi_heap_destroy);
    leave(thread);
    return NULL;
}

HOOK(mi_subproc_destroy)
{
    LsThread *thread = begin_destroy(LS_CALLER(), a);
    if (thread)
        CALL(mi_subproc_visit_heaps, a, report_destroyed_heap, thread);
    PASS_ON(mi_subproc_destroy);
    leave(thread);
    return NULL;
}

/* Both call the program back for memory, so the thread is not entered meanwhile. */
HOOK(_ZN3rml14pool_create_v1ElPKNS_13MemPoolPolicyEPPNS_10MemoryPoolE)
{
    void *error = PASS_ON(_ZN3rml14pool_create_v1ElPKNS_13MemPoolPolicyEPPNS_10MemoryPoolE);
    void *pool = *(void **)c;
    if (pool)
        end(BEGIN(), &spliced_scalable_msize, pool, (size_t)CALL(scalable_msize, pool), SIZE_MAX);
    return error;
}

HOOK(_ZN3rml12pool_destroyEPNS_10MemoryPoolE)
{
    leave(begin_free(LS_CALLER().pc, LS_CALLER().sp, a));
    return PASS_ON(_ZN3rml12pool_destroyEPNS_10MemoryPoolE);
}

typedef struct {
    const char *name;
    Spliced *spliced;
    LsFunction hook; /* or NULL */
} Entry;

typedef struct {
    const char *usable_size;
    const Entry *entries; /* up to one without a name */
} Allocator;

#define hook_mmap NULL
#define hook_mmap64 NULL
#define hook_munmap NULL
#define hook_mremap NULL
#define hook_sbrk NULL
#define hook_mi_heap_visit_blocks NULL
#define hook_mi_subproc_visit_heaps NULL

#define LIST_ENTRY(kind, name, ...) {#name, &spliced_##name, hook_##name},
#define LIST_ALLOCATOR(stem, usable_size, FUNCTIONS, ...)                                                    \
    {usable_size, (const Entry[]){FUNCTIONS(LIST_ENTRY){NULL}}},
static const Allocator allocators[] = {LS_KNOWN_ALLOCATORS(LIST_ALLOCATOR){NULL}};

static void splice_into(const LsLoadedModule *module)
{
    for (const Allocator *allocator = allocators; allocator->entries; allocator++) {
        LsUsableSize usable_size = ls_module_export(module, allocator->usable_size);
        for (const Entry *entry = allocator->entries; usable_size && entry->name; entry++) {
            LsFunction next = ls_module_export(module, entry->name);
            if (next && !entry->spliced->next) {
                *entry->spliced = (Spliced){next, usable_size};
                if (entry->hook)
                    ls_module_redirect_export(module, entry->name, entry->hook);
            }
        }
    }
}

void ls_allocator_hooks_prepare(void)
{
    /* A library of any name may have a known allocator inside. */
    if (!ls_real.is_glibc)
        splice_into(&ls_real.allocator);
    for (size_t i = 0; i < ls_real.n_dedicated; i++) {
        if (ls_real.dedicated[i].map != ls_real.allocator.map) {
            splice_into(&ls_real.dedicated[i]);
            ls_module_rebind_users(&ls_real.dedicated[i], ls_real.helper.range);
        }
    }
}

bool ls_allocator_hooks_adopt(const char *name, void *next, LsUsableSize usable_size, void **hook)
{
    for (const Allocator *allocator = allocators; allocator->entries; allocator++) {
        for (const Entry *entry = allocator->entries; entry->name; entry++) {
            if (strcmp(entry->name, name) != 0)
                continue;
            /* A hook cannot serve a library's copy of the allocator as well. */
            if (entry->spliced->next || (!ls_real.is_glibc && ls_module_export(&ls_real.allocator, name)))
                return false;
            *entry->spliced = (Spliced){next, usable_size};
            *hook = entry->hook;
            return true;
        }
    }
    return false;
}

static size_t usable_size_past_detour(void *block)
{
    return ls_real.usable_size(block);
}

void ls_allocator_hooks_list(LsAddDetour add)
{
    for (const Allocator *allocator = allocators; allocator->entries && !ls_real.is_glibc; allocator++) {
        for (const Entry *entry = allocator->entries; entry->name; entry++) {
            entry->spliced->usable_size = usable_size_past_detour;
            if (entry->hook)
                add(&ls_real.allocator, entry->name, entry->hook, (void **)&entry->spliced->next);
        }
    }
}
