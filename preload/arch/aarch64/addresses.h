/* See arch/addresses.h. */
#pragma once

#include <unistd.h>

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier)

#define LS_PAGE_SIZE ((size_t)getpagesize())
#define LS_USED_ADDRESS_BITS (64 - __builtin_clzl((uintptr_t)__libc_stack_end))

enum { LS_LARGEST_PAGE = 64 * 1024, LS_ADDRESS_BITS = 48 };
enum { LS_HAS_LINK_REGISTER = true, LS_HAS_TLS_ABOVE = true, LS_RED_ZONE = 0 };

#define LS_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define LS_UNWIND_LIBRARY "libunwind-aarch64.so.8"

static inline uint64_t ls_untag(uint64_t pointer)
{
    return pointer << 8 >> 8;
}

static inline uint64_t ls_strip_signature(uint64_t return_address)
{
    register uint64_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors pass over */
    return link;
}
