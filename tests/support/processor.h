/* What several of the programs under test need of the processor. */
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__

enum { LARGEST_PAGE = 4096, RED_ZONE = 128 };

#define OLDEST_GLIBC "GLIBC_2.2.5"
#define TRAP() __asm__ volatile("int3" ::: "memory")
#define FORCED_TRAP() TRAP()

static inline __attribute__((always_inline)) long bare_syscall(long number, long a, long b, long c)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
}

#else

enum { LARGEST_PAGE = 64 * 1024, RED_ZONE = 0 };

#define OLDEST_GLIBC "GLIBC_2.17"
/* A handler would return to brk itself. This also interrupts a function that has not saved its return
 * address. */
#define TRAP() bare_syscall(SYS_tkill, bare_syscall(SYS_gettid, 0, 0, 0), SIGTRAP, 0)
#define FORCED_TRAP() __builtin_trap()

static inline __attribute__((always_inline)) long bare_syscall(long number, long a, long b, long c)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
}

#endif
