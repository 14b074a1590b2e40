#include "system.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

enum { UNLOCKED, LOCKED, CONTENDED };

void *ls_map(size_t size)
{
    long address = ls_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    return ls_syscall_failed(address) ? NULL : (void *)address;
}

bool ls_is_readable(uintptr_t address)
{
    /* The kernel reads the set before it rejects the operation, so this changes nothing. */
    const int no_operation = -1;
    uintptr_t page = ls_page_down(address);
    return page && ls_syscall(SYS_rt_sigprocmask, no_operation, page, NULL, sizeof(uint64_t)) == -EINVAL;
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

static void set_signal_mask(uint64_t mask, uint64_t *before)
{
    ls_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, before, sizeof mask);
}

bool ls_lock_within(LsLock *lock, long milliseconds)
{
    uint64_t signals_before = 0;
    set_signal_mask(UINT64_MAX, &signals_before);
    uint32_t expected = UNLOCKED;
    if (!atomic_compare_exchange_strong(&lock->state, &expected, LOCKED)) {
        while (atomic_exchange(&lock->state, CONTENDED) != UNLOCKED) {
            if (!ls_futex_wait(&lock->state, CONTENDED, milliseconds)) {
                set_signal_mask(signals_before, NULL);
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
    set_signal_mask(signals_before, NULL);
}
