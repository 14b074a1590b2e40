/* The standard functions of an allocator that is linked into the program, and works beside glibc's or is
 * home-made. It gets exactly the program's calls: no block is held back, and no call is repeated. */
#include "arch/preserver.h"
#include "hooks/known-allocators.h"
#include "hooks/linked.h"
#include "hooks/recording.h"

#define DECLARE(kind, name, ...) static LsFunction next_##name;
#define STANDARD_FUNCTIONS(X) LS_C_FUNCTIONS(X) LS_CPP_FUNCTIONS(X) LS_RUST_FUNCTIONS(X)
STANDARD_FUNCTIONS(DECLARE)

#define PASS_ON(name) next_##name(a, b, c, d, e, f)
#define CALLER() ls_caller_past_preserver(LS_CALLER())

LsLinkedState ls_linked;

void ls_linked_publish(void)
{
    if (ls_connection.header)
        ls_connection.header->layout.linked = ls_linked;
}

static LsUsableSize usable_size = ls_unknown_size;
static bool serves_loader;

/* The loader allocates as it opens libunwind for us, long before the program may have set its allocator up.
 * Those blocks come from here, each after a header with its size, and are never reused. */
enum { EARLY_HEADER = 16 };
static alignas(EARLY_HEADER) char early_blocks[256 * 1024]; /* libunwind takes about half on AArch64 */
static size_t early_bytes;

LS_INLINE bool is_early(uintptr_t block)
{
    return block - (uintptr_t)early_blocks < sizeof early_blocks;
}

LS_SLOW_PATH static void *allocate_early(size_t size)
{
    if (!serves_loader || !ls_thread_is_starting_up() || size > sizeof early_blocks ||
        early_bytes + size + 2 * EARLY_HEADER > sizeof early_blocks)
        return NULL;
    char *header = memcpy(early_blocks + early_bytes, &size, sizeof size);
    early_bytes += (size / EARLY_HEADER + 2) * EARLY_HEADER;
    return header + EARLY_HEADER;
}

static void *hook_malloc(LS_PARAMETERS);

LS_SLOW_PATH static void *resize_early(uintptr_t block, size_t size)
{
    size_t old_size;
    memcpy(&old_size, (char *)block - EARLY_HEADER, sizeof old_size);
    void *moved = hook_malloc(size, 0, 0, 0, 0, 0);
    return moved ? memcpy(moved, (void *)block, old_size < size ? old_size : size) : NULL;
}

LS_INLINE uint64_t nested_head(const LsThread *thread)
{
    return thread && thread->nested ? thread->nested->head : 0;
}

/* The allocator has called malloc from code that the app did not know to be its own. If the new block lies
 * in what it got, that is the allocator's memory, and no block. */
LS_SLOW_PATH static void retract_inner_block(LsThread *nested, uint64_t head_before, uintptr_t block)
{
    enum { MOST_WORDS = 16 }; /* a free or the like may have followed */
    for (uint64_t at = nested->head - 1; at > head_before && nested->head - at < MOST_WORDS; at--) {
        uint64_t event = nested->slot->ring[(at - 1) % LS_RING_WORDS];
        uint64_t size = nested->slot->ring[at % LS_RING_WORDS] >> LS_ID_BITS;
        if (ls_event_type(event) == LS_EVENT_ALLOC && block - ls_event_operand(event) <= size) {
            nested->entered_at = (uintptr_t)&event;
            ls_ring_send_address(nested, LS_EVENT_FREE, (void *)ls_event_operand(event));
            ls_thread_leave(nested);
            return;
        }
    }
}

/* `head` is nested_head() from before the call. */
LS_INLINE void prepare_block(LsThread *thread, uint64_t head, void *block, size_t size, size_t kept)
{
    if (!thread || !block)
        return;
    if (ls_unlikely(nested_head(thread) != head))
        retract_inner_block(thread->nested, head, (uintptr_t)block);
    if (kept != SIZE_MAX && ls_clears_blocks())
        ls_clear_new_block(usable_size, block, kept < size ? kept : size, size);
}

/* An exception leaves the thread entered, from which a later hook recovers. */
LS_INLINE void *allocate(LsCaller caller, LsFunction next, LsHook hook, size_t size, bool is_zeroed,
                         uintptr_t a, uintptr_t b, uintptr_t c)
{
    LsAllocation allocation = ls_allocation_begin(caller);
    void *block = ls_unlikely(!allocation.thread) && hook <= LS_HOOK_CALLOC ? allocate_early(size) : NULL;
    if (block)
        return block;
    uint64_t head = nested_head(allocation.thread);
    block = next(a, b, c, 0, 0, 0);
    prepare_block(allocation.thread, head, block, size, is_zeroed ? SIZE_MAX : 0);
    return ls_allocation_end(allocation, hook, block, size, SIZE_MAX);
}

LS_INLINE void *release(LsCaller caller, LsFunction next, uintptr_t a, uintptr_t b, uintptr_t c)
{
    if (ls_unlikely(is_early(a)))
        return NULL;
    if (a)
        LS_TELL_PROFILE(notice_call, caller, (void *)a);
    LsThread *thread = ls_profile.notice_call || !a ? NULL : ls_thread_enter(caller, LS_ENTER_TO_ALLOCATE);
    if (ls_likely(thread)) {
        if (ls_unlikely(ls_range_contains(ls_real.loader.range, caller.pc)))
            ls_rules_loader_frees((void *)a);
        ls_mind_tripwires(thread, (void *)a, false);
        ls_ring_send_address(thread, LS_EVENT_FREE, (void *)a);
    }
    next(a, b, c, 0, 0, 0);
    if (ls_likely(thread))
        ls_thread_leave(thread);
    return NULL;
}

#define HOOK(name) LS_LEAVES_NO_TRACE static void *hook_##name(LS_PARAMETERS)

#define DEFINE_ALLOCATES(name, hook, size, is_zeroed)                                                        \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        return allocate(CALLER(), next_##name, hook, size, is_zeroed, a, b, c);                              \
    }

#define DEFINE_NEW(name, hook, is_aligned) DEFINE_ALLOCATES(name, hook, a, false)

#define DEFINE_STORES(name, hook, size)                                                                      \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        LsAllocation allocation = ls_allocation_begin(CALLER());                                             \
        uint64_t head = nested_head(allocation.thread);                                                      \
        void *error = PASS_ON(name), *block = (int)(uintptr_t)error ? NULL : *(void **)a;                    \
        prepare_block(allocation.thread, head, block, size, 0);                                              \
        ls_allocation_end(allocation, hook, block, size, SIZE_MAX);                                          \
        return error;                                                                                        \
    }

#define DEFINE_RESIZES(name, block, size, is_gone)                                                           \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        if (ls_unlikely(is_early(block)))                                                                    \
            return resize_early(block, size);                                                                \
        LsAllocation allocation = ls_allocation_begin(CALLER());                                             \
        size_t kept =                                                                                        \
            ls_resize_begin(allocation, (void *)(block)) ? usable_size((void *)(block)) ?: SIZE_MAX : 0;     \
        uint64_t head = nested_head(allocation.thread);                                                      \
        void *resized = PASS_ON(name);                                                                       \
        prepare_block(allocation.thread, head, resized, size, kept);                                         \
        return ls_resize_end(allocation, resized, size, SIZE_MAX, is_gone);                                  \
    }

#define DEFINE_FREES(name, ...)                                                                              \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        return release(CALLER(), next_##name, a, b, c);                                                      \
    }

#define DEFINE_MEASURES(name, ...)                                                                           \
    HOOK(name)                                                                                               \
    {                                                                                                        \
        return (void *)ls_report_usable_size(CALLER(), (void *)a, (size_t)PASS_ON(name));                    \
    }

#define DEFINE_SERVES(name, ...)                                                                             \
    static void *hook_##name(LS_PARAMETERS)                                                                  \
    {                                                                                                        \
        return PASS_ON(name);                                                                                \
    }

#define DEFINE(kind, name, ...) DEFINE_##kind(name, __VA_ARGS__)
STANDARD_FUNCTIONS(DEFINE)

/* Notes a block for which the thread has sent no event. The first argument is the size. */
LS_INLINE void *watch(LsFunction next, uintptr_t a, uintptr_t b)
{
    const LsThread *thread = ls_current_thread;
    uint64_t head = thread->head;
    bool is_recording = !thread->entered_at && thread->generation == ls_connection.generation;
    void *block = next(a, b, 0, 0, 0, 0);
    if (ls_unlikely(thread->head == head) && a && block && is_recording && !ls_linked.has_own_blocks) {
        ls_linked.has_own_blocks = true;
        ls_linked_publish();
    }
    return block;
}

/* The function that it wraps may be recorded under the same name, less a prefix. */
#define DEFINE_WATCH(name)                                                                                   \
    static LsFunction watched_##name;                                                                        \
    LS_LEAVES_NO_TRACE static void *watch_##name(LS_PARAMETERS)                                              \
    {                                                                                                        \
        return watch(watched_##name, a, b);                                                                  \
    }
DEFINE_WATCH(malloc)
DEFINE_WATCH(_Znwm)
DEFINE_WATCH(__rust_alloc)

typedef struct {
    const char *name;
    LsFunction *next, hook;
} Standard;

#define LIST(kind, name, ...) {#name, &next_##name, hook_##name},
#define LIST_WATCH(name)                                                                                     \
    {                                                                                                        \
#name, &watched_##name, watch_##name                                                                 \
    }

static const Standard recorded[] = {STANDARD_FUNCTIONS(LIST){NULL}};

void ls_linked_hooks_adopt_glibc(void)
{
    usable_size = ls_unknown_size;
    serves_loader = false;
    for (const Standard *function = recorded; function->name; function++) {
        char alias[64];
        LsFunction next = ls_module_export(&ls_real.libc, function->name);
        if (!next)
            continue;
        *function->next = next;
        stpcpy(stpcpy(alias, "__libc_"), function->name);
        ls_module_redirect_export(&ls_real.libc, function->name, function->hook);
        ls_module_redirect_export(&ls_real.libc, alias, function->hook);
    }
    ls_module_rebind_users(&ls_real.libc, ls_real.helper.range);
}

void *ls_linked_hooks_adopt(const LsLinkedPlan *plan, const LsLinkedEntry *entry)
{
    static const Standard watched[] = {
        LIST_WATCH(malloc), LIST_WATCH(_Znwm), LIST_WATCH(__rust_alloc), {NULL}};
    usable_size = plan->usable_size ? (LsUsableSize)plan->usable_size : ls_unknown_size;
    serves_loader = plan->needs_early_blocks;
    for (const Standard *function = entry->role == LS_ENTRY_WATCHED ? watched : recorded; function->name;
         function++) {
        if (strcmp(function->name, entry->name) == 0) {
            *function->next = (LsFunction)entry->resume;
            return function->hook;
        }
    }
    return NULL;
}
