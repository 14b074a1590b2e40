/* Where accesses are counted: a word for each 16 bytes of address space, the least that a block takes. The
 * flags in leakscope-access.pc make clang's inline code agree with this. */
#pragma once

#include "system.h"

#include <sys/mman.h>

/* Offered by the helper to the access runtime, and safe before any constructor. Returns the first counter. */
uint64_t *leakscope_counters_v1(void);

/* NULL if there is no room. */
static inline uint64_t *ls_counter_space_map(void)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    const size_t size = LS_COUNTER_SPACE_BYTES;
    long address = ls_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, flags, -1);
    /* With an unlimited stack, libraries lie low, and the kernel does not look between them and the
     * executable. */
    const uintptr_t lowest_executable = (1UL << LS_USED_ADDRESS_BITS) / 3 * 2 - 2UL * LS_LARGEST_PAGE;
    if (ls_syscall_failed(address))
        address = ls_syscall(SYS_mmap, lowest_executable - size, size, PROT_READ | PROT_WRITE, flags, -1);
    if (ls_syscall_failed(address))
        return NULL;
    ls_syscall(SYS_madvise, address, size, MADV_DONTDUMP);
    ls_syscall(SYS_madvise, address, size, MADV_NOHUGEPAGE);
    ls_syscall(SYS_madvise, address, size, MADV_WIPEONFORK);
    return (uint64_t *)address;
}

/* NULL until they are needed. */
extern uint64_t *ls_counters;

/* Tells the app where the counters are. An instrumented program has them in every profile, and they are no
 * roots. */
void ls_counters_introduce(void);
