/* Kernel services that are safe wherever the program may allocate: under libc's locks, in signal handlers,
 * and between fork and exec. None of them touches errno. */
#pragma once

#include "arch/machine.h"

#include <errno.h>
#include <stddef.h>
#include <sys/syscall.h>

#define LS_EXPORT __attribute__((visibility("default")))
#define LS_INLINE static inline __attribute__((always_inline))
#define LS_SLOW_PATH __attribute__((noinline))
#define LS_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define ls_likely(condition) __builtin_expect(!!(condition), 1)
#define ls_unlikely(condition) __builtin_expect(!!(condition), 0)

/* The helper was loaded into a running process, and not preloaded; see attach/interface.h. */
extern bool ls_is_attached;

typedef struct {
    long number;
    long arguments[6];
} LsSyscall;

/* NULL until the program installs a seccomp filter; see seccomp.h. */
extern bool (*ls_test_syscall)(const LsSyscall *call);

static inline long ls_syscall_if_allowed(long number, long a, long b, long c, long d, long e, long f)
{
    if (ls_unlikely(ls_test_syscall) && !ls_test_syscall(&(LsSyscall){number, {a, b, c, d, e, f}}))
        return -EPERM;
    return ls_syscall6(number, a, b, c, d, e, f);
}

#define LS_SYSCALL_PADDED(function, number, a, b, c, d, e, f, ...)                                           \
    function(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* Returns minus the error number on failure. */
#define ls_syscall(...) LS_SYSCALL_PADDED(ls_syscall_if_allowed, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
/* For a call that the program itself asked for, and that its filters are to judge. */
#define ls_programs_syscall(...) LS_SYSCALL_PADDED(ls_syscall6, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool ls_syscall_failed(long result)
{
    return (unsigned long)result >= -4095UL;
}

static inline uintptr_t ls_page_down(uintptr_t address)
{
    return address & -(uintptr_t)LS_PAGE_SIZE;
}

static inline uintptr_t ls_page_up(uintptr_t address)
{
    return ls_page_down(address + LS_PAGE_SIZE - 1);
}

/* Where a huge page has another size, this is merely an alignment. */
enum { LS_HUGE_PAGE_SIZE = 2 << 20 };

/* The bytes to take beyond its size, so that a table can be aligned for huge pages. */
static inline size_t ls_table_slack(size_t size)
{
    return size < LS_HUGE_PAGE_SIZE ? 0 : LS_HUGE_PAGE_SIZE;
}

/* Zeroed private memory, or NULL. */
void *ls_map(size_t size);

/* Places a table that is probed at random in untouched memory, which includes its slack, or may be NULL. The
 * pages are taken at once: each would otherwise fault twice, for a read and then for a write. */
void *ls_place_table(void *memory, size_t size);

/* Puts zeroed private memory in the place of a mapping. */
void ls_cover(void *address, size_t size);

bool ls_is_readable(uintptr_t address);
bool ls_are_readable(uintptr_t start, uintptr_t end);

/* Returns false on a time-out. */
bool ls_futex_wait(_Atomic uint32_t *word, uint32_t value, long milliseconds);
void ls_futex_wake(_Atomic uint32_t *word);

/* Returns the mask to restore. */
uint64_t ls_signals_block(void);
void ls_signals_restore(uint64_t mask);

/* Signals are blocked while it is held, so a handler never meets a lock of its own thread. */
typedef struct {
    _Atomic uint32_t state;
    uint64_t signals_before;
} LsLock;

/* Returns false if the lock stayed taken for that long. */
bool ls_lock_within(LsLock *lock, long milliseconds);
void ls_lock(LsLock *lock);
void ls_unlock(LsLock *lock);
