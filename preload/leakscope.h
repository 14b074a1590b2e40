/* Optional calls from a program to Leakscope. They need no library, and do nothing when the program runs
 * alone.
 *
 * Unlike the rest of Leakscope, this file may be copied into any program, under any licence.
 * SPDX-License-Identifier: 0BSD */
#ifndef LEAKSCOPE_H
#define LEAKSCOPE_H

#include <dlfcn.h>
#include <stddef.h>

enum leakscope_request {
    LEAKSCOPE_CHECK_NOW,
    LEAKSCOPE_IGNORE_BLOCK,
    LEAKSCOPE_ADD_ROOT,
    LEAKSCOPE_REMOVE_ROOT,
    LEAKSCOPE_PAUSE_REPORTING,
    LEAKSCOPE_RESUME_REPORTING,
    LEAKSCOPE_PRINT_STACK,
    LEAKSCOPE_POOL_ALLOC,
    LEAKSCOPE_POOL_FREE,
    LEAKSCOPE_MARK
};

#define LEAKSCOPE_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

LEAKSCOPE_INLINE int leakscope_send(enum leakscope_request request, const void *address, size_t size)
{
    /* Not a weak symbol, which the linker may fix at null in a program that is not position-independent. */
    static char absent;
    static void *cache;
    union {
        void *address;
        int (*function)(int, const void *, size_t);
    } entry;
    int answer;

    entry.address = __atomic_load_n(&cache, __ATOMIC_RELAXED);
    if (!entry.address) {
        entry.address = dlsym(NULL, "leakscope_request_v1");
        if (!entry.address) {
            (void)dlerror();
            entry.address = &absent;
        }
        __atomic_store_n(&cache, entry.address, __ATOMIC_RELAXED);
    }
    answer = entry.address == &absent ? 0 : entry.function(request, address, size);
    /* No tail call: the stack must show the caller. */
    __asm__ __volatile__("");
    return answer;
}

/* Checks for leaks now, and adds the check to the report. Returns 1 if memory is lost, and else 0. */
LEAKSCOPE_INLINE int leakscope_check_now(void)
{
    return leakscope_send(LEAKSCOPE_CHECK_NOW, NULL, 0);
}

/* Checks, and measures growth from here: each later check lists what has stayed behind since. */
LEAKSCOPE_INLINE void leakscope_mark(void)
{
    leakscope_send(LEAKSCOPE_MARK, NULL, 0);
}

/* Never reports the block that `pointer` points into, nor what it holds. */
LEAKSCOPE_INLINE void leakscope_ignore_block(const void *pointer)
{
    leakscope_send(LEAKSCOPE_IGNORE_BLOCK, pointer, 0);
}

/* Pointers in this memory keep their blocks alive. */
LEAKSCOPE_INLINE void leakscope_add_root(const void *start, size_t size)
{
    leakscope_send(LEAKSCOPE_ADD_ROOT, start, size);
}

LEAKSCOPE_INLINE void leakscope_remove_root(const void *start, size_t size)
{
    leakscope_send(LEAKSCOPE_REMOVE_ROOT, start, size);
}

/* Ignores the blocks that this thread allocates until it resumes. Pauses nest. */
LEAKSCOPE_INLINE void leakscope_pause_reporting(void)
{
    leakscope_send(LEAKSCOPE_PAUSE_REPORTING, NULL, 0);
}

LEAKSCOPE_INLINE void leakscope_resume_reporting(void)
{
    leakscope_send(LEAKSCOPE_RESUME_REPORTING, NULL, 0);
}

/* Writes the caller's stack, with names and lines, to standard error. */
LEAKSCOPE_INLINE void leakscope_print_stack(void)
{
    leakscope_send(LEAKSCOPE_PRINT_STACK, NULL, 0);
}

/* Declares a block that the program's own pool has handed out. It is then counted and checked like any other.
 */
LEAKSCOPE_INLINE void leakscope_pool_alloc(const void *block, size_t size)
{
    leakscope_send(LEAKSCOPE_POOL_ALLOC, block, size);
}

LEAKSCOPE_INLINE void leakscope_pool_free(const void *block)
{
    leakscope_send(LEAKSCOPE_POOL_FREE, block, 0);
}

#endif
