/* The shape of a program's address space. The app uses this too. The processor's own header defines these:
 *
 *   LS_PAGE_SIZE          this machine's, which need not be a constant
 *   LS_ADDRESS_BITS       of any address that a program gets unless it asks for a higher one
 *   LS_USED_ADDRESS_BITS  the same for this machine, which may have fewer
 *   LS_HAS_LINK_REGISTER  a call leaves its return address in a register, which the callee saves anywhere
 *   LS_HAS_TLS_ABOVE      static TLS lies above the thread pointer and struct pthread below, not the reverse
 *   LS_RED_ZONE           the bytes below the stack pointer that a function may use
 *   ls_untag()            clears the bits of a pointer that the processor ignores
 *   ls_strip_signature()  makes a saved return address a plain one */
#pragma once

#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>

enum { LS_SMALLEST_PAGE = 4096 };

#if defined __x86_64__
#include "x86_64/addresses.h"
#elif defined __aarch64__
#include "aarch64/addresses.h"
#endif

/* The address of a thread's struct pthread, which has that size. */
static inline uint64_t ls_pthread_of(uint64_t thread_pointer, uint64_t size)
{
    return thread_pointer - (LS_HAS_TLS_ABOVE ? size : 0);
}

static inline uint64_t ls_thread_pointer_of(uint64_t pthread, uint64_t size)
{
    return pthread + (LS_HAS_TLS_ABOVE ? size : 0);
}
