/* The functions that the hooks stand in front of, and the modules that they live in. */
#pragma once

#include "hooks/dynamic.h"
#include "system.h"

/* The bytes that an allocator has set aside for a block, or 0 if it cannot say. */
typedef size_t (*LsUsableSize)(void *block);

/* All arguments of an allocator's functions are in registers, so one type serves for passing any of them on.
 */
#define LS_PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
typedef void *(*LsFunction)(LS_PARAMETERS);

typedef struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    LsUsableSize usable_size;
    bool knows_sizes; /* the module that provides malloc also has malloc_usable_size */
    bool is_glibc;
    LsLoadedModule loader, libc, allocator, helper;
    LsLoadedModule dedicated[LS_MAX_ALLOCATOR_MODULES]; /* as in LsLayout */
    size_t n_dedicated;
    const LsRange *linked_code; /* of an allocator that is linked into the program, in order */
    size_t n_linked_code;
} LsReal;

extern LsReal ls_real;

/* Fills ls_real, once. The first hook to run calls it, which is before any second thread exists. */
void ls_real_resolve(void);

/* Has the hooks call `function` wherever they would call the next definition of `name`. */
void ls_real_replace(const char *name, void *function);

/* Once its functions have replaced the next ones: makes this module's allocator the one behind malloc. */
void ls_real_change_allocator(const LsLoadedModule *module);

/* The LsUsableSize of an allocator that has none. */
size_t ls_unknown_size(void *block);

/* Visits each pointer to a real function, here and of LS_NEXT. */
void ls_real_visit(void (*visit)(void **function));

/* Every use of LS_NEXT puts one of these in a section, and ls_real_resolve() looks them all up. At a hook's
 * first use would be too late: dlsym takes the loader's lock, clears dlerror(), and is not safe in a signal
 * handler or after vfork. */
typedef struct {
    alignas(16) const char *name;
    void *address;
} LsNext;

void *ls_real_lookup(LsNext *next);

/* The next definition of a function that certainly has one. */
#define LS_NEXT_NAMED(type, name)                                                                            \
    ({                                                                                                       \
        static LsNext found __attribute__((section("ls_next"), used)) = {name};                              \
        (type)(ls_likely(found.address) ? found.address : ls_real_lookup(&found));                           \
    })
#define LS_NEXT(function) LS_NEXT_NAMED(__typeof__(&(function)), #function)

LS_INLINE bool ls_is_tagged(const void *block)
{
    return ls_untag((uintptr_t)block) != (uintptr_t)block;
}

/* The word before one of glibc's blocks: its chunk's size, with flags in the low bits. That is private, so it
 * only ever makes the helper leave a block alone. The scan verifies it, and says so if it is wrong. */
LS_INLINE size_t ls_chunk_header(const void *block)
{
    /* Under memory tagging, it has another tag than the block. */
    if (ls_is_tagged(block))
        return 0;
    /* Hides from the compiler that this reads outside the block. */
    __asm__("" : "+r"(block));
    return ((const size_t *)block)[-1];
}

/* Whether the block has a mapping of its own, whose new pages are clear. */
LS_INLINE bool ls_real_seems_mapped(const void *block)
{
    return ls_real.is_glibc && !ls_real.n_linked_code && ls_chunk_header(block) & 2;
}

/* False for a wild pointer that malloc_usable_size would crash on, where free aborts with a message. */
LS_INLINE bool ls_real_seems_a_block(const void *block)
{
    if ((uintptr_t)block % sizeof(void *) != 0)
        return false;
    return !ls_real.is_glibc || ls_chunk_header(block) < 1 << 20 ||
           ls_is_readable((uintptr_t)block + ls_chunk_header(block) - LS_PAGE_SIZE);
}

bool ls_real_is_linked_code(uintptr_t pc);

/* Whether code at `pc` belongs to an allocator other than libc's. */
static inline bool ls_real_is_other_allocator(uintptr_t pc)
{
    for (size_t i = 0; i < ls_real.n_dedicated; i++) {
        if (ls_range_contains(ls_real.dedicated[i].range, pc))
            return true;
    }
    return (!ls_real.is_glibc && ls_range_contains(ls_real.allocator.range, pc)) ||
           (ls_real.n_linked_code && ls_real_is_linked_code(pc));
}
