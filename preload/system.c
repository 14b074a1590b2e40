#include "system.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

enum { UNLOCKED, LOCKED, CONTENDED };

bool ls_is_attached;
bool (*ls_test_syscall)(const LsSyscall *call);

void *ls_map(size_t size)
{
    long address = ls_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    return ls_syscall_failed(address) ? NULL : (void *)address;
}

void *ls_place_table(void *memory, size_t size)
{
    char *table = memory;
    if (table && ls_table_slack(size)) {
        table += -(uintptr_t)table % LS_HUGE_PAGE_SIZE;
        ls_syscall(SYS_madvise, table, size, MADV_HUGEPAGE);
    }
    if (table)
        ls_syscall(SYS_madvise, table, size, MADV_POPULATE_WRITE);
    return table;
}

void ls_cover(void *address, size_t size)
{
    ls_syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
}

bool ls_is_readable(uintptr_t address)
{
    /* The kernel reads the set before it rejects the operation, so this changes nothing. */
    const int no_operation = -1;
    uintptr_t page = ls_page_down(address);
    return page && ls_syscall(SYS_rt_sigprocmask, no_operation, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

bool ls_are_readable(uintptr_t start, uintptr_t end)
{
    for (uintptr_t page = ls_page_down(start); page < end; page += LS_PAGE_SIZE) {
        if (!ls_is_readable(page))
            return false;
    }
    return true;
}

bool ls_futex_wait(_Atomic uint32_t *word, uint32_t value, long milliseconds)
{
    struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    return ls_syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout) != -ETIMEDOUT;
}

void ls_futex_wake(_Atomic uint32_t *word)
{
    ls_syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

uint64_t ls_signals_block(void)
{
    uint64_t all = UINT64_MAX, before = 0;
    ls_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    return before;
}

void ls_signals_restore(uint64_t mask)
{
    ls_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

bool ls_lock_within(LsLock *lock, long milliseconds)
{
    uint64_t signals_before = ls_signals_block();
    uint32_t expected = UNLOCKED;
    if (!atomic_compare_exchange_strong(&lock->state, &expected, LOCKED)) {
        while (atomic_exchange(&lock->state, CONTENDED) != UNLOCKED) {
            if (!ls_futex_wait(&lock->state, CONTENDED, milliseconds)) {
                ls_signals_restore(signals_before);
                return false;
            }
        }
    }
    lock->signals_before = signals_before;
    return true;
}

void ls_lock(LsLock *lock)
{
    while (!ls_lock_within(lock, 1000))
        continue;
}

void ls_unlock(LsLock *lock)
{
    uint64_t signals_before = lock->signals_before;
    if (atomic_exchange(&lock->state, UNLOCKED) == CONTENDED)
        ls_syscall(SYS_futex, &lock->state, FUTEX_WAKE, 1);
    ls_signals_restore(signals_before);
}
