/* The functions that the hooks stand in front of, and the modules that they live in. */
#pragma once

#include "hooks/dynamic.h"
#include "system.h"

typedef struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    size_t (*usable_size)(void *); /* NULL unless the module that provides malloc has one */
    bool is_glibc;
    LsLoadedModule loader, libc, allocator, helper;
} LsReal;

extern LsReal ls_real;

/* Fills ls_real, once. The first hook to run calls it, which is before any second thread exists. */
void ls_real_resolve(void);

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

/* The word before one of glibc's blocks: its chunk's size, with flags in the low bits. */
LS_INLINE size_t ls_chunk_header(const void *block)
{
    /* Hides from the compiler that this reads outside the block. */
    __asm__("" : "+r"(block));
    return ((const size_t *)block)[-1];
}

/* The bytes that the allocator set aside for a block, or 0 if it cannot say. */
LS_INLINE size_t ls_real_usable_size(void *block)
{
    if (ls_likely(ls_real.is_glibc)) {
        /* Its own function also reads the next chunk's header, which is often a cache miss. */
        size_t header = ls_chunk_header(block);
        return (header & ~(size_t)7) - (header & 2 ? 16 : 8);
    }
    return ls_real.usable_size ? ls_real.usable_size(block) : 0;
}

LS_INLINE bool ls_real_is_freshly_mapped(void *block)
{
    return ls_real.is_glibc && ls_chunk_header(block) & 2;
}

/* Whether code at `pc` belongs to an allocator other than libc's. */
static inline bool ls_real_is_other_allocator(uintptr_t pc)
{
    return !ls_real.is_glibc && ls_range_contains(ls_real.allocator.range, pc);
}

LsLayout ls_real_layout(void);
