/* See arch/addresses.h. */
#pragma once

enum { LS_PAGE_SIZE = LS_SMALLEST_PAGE, LS_LARGEST_PAGE = LS_SMALLEST_PAGE };
enum { LS_ADDRESS_BITS = 47, LS_USED_ADDRESS_BITS = LS_ADDRESS_BITS };
enum { LS_HAS_LINK_REGISTER = false, LS_HAS_TLS_ABOVE = false, LS_RED_ZONE = 128 };

#define LS_AUDIT_ARCH AUDIT_ARCH_X86_64
#define LS_UNWIND_LIBRARY "libunwind-x86_64.so.8"

static inline uint64_t ls_untag(uint64_t pointer)
{
    return pointer;
}

static inline uint64_t ls_strip_signature(uint64_t return_address)
{
    return return_address;
}
