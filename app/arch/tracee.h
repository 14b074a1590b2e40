/* Reads and sets the state of a thread that the caller traces. It is in a ptrace stop, unless a function says
 * otherwise. */
#pragma once

#include "arch/stopped-thread.h"
#include "preload/protocol.h"

#include <sys/types.h>
#include <sys/uio.h>

/* The kernel's own results for a call that it will make again. */
enum { LS_FIRST_RESTART_CODE = 512, LS_RESTART_UNLESS_HANDLED = 514, LS_LAST_RESTART_CODE = 516 };

/* What /proc shows of a thread that sleeps in a system call. */
typedef struct {
    LsSystemCall call;
    uint64_t sp, pc;
} LsSleep;

/* For these two, the thread need not be stopped. */
static inline bool ls_tracee_read(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    return process_vm_readv(tid, &(struct iovec){bytes, size}, 1, &(struct iovec){(void *)address, size}, 1,
                            0) == (ssize_t)size;
}

static inline bool ls_tracee_write(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
    return process_vm_writev(tid, &(struct iovec){(void *)bytes, size}, 1,
                             &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

/* Fills all but `tid`. Registers that can hold only leftovers are left out. */
void ls_tracee_describe(LsRange libc, LsStoppedThread *thread);

/* The same for a thread that is not stopped. Returns false if it cannot be described without that. */
bool ls_tracee_describe_asleep(LsRange libc, const LsSleep *sleep, LsStoppedThread *thread);

/* Returns false unless the thread is on its way out of a system call. */
bool ls_tracee_read_call(pid_t tid, LsSystemCall *call);

/* For its first stop after it was seen in that sleep. */
void ls_tracee_confirm_sleep(pid_t tid, const LsSleep *sleep);

/* Whether a signal's handler will run as soon as the thread goes on. It is asked where the kernel cannot be
 * left to choose. */
typedef bool (*LsForeseeHandler)(pid_t tid);

/* Has a call that failed with EINTR made again, unless a handler runs first. Returns false if one is known
 * to. */
bool ls_tracee_restart_call(pid_t tid, const LsSystemCall *call, LsForeseeHandler foresee);

/* Whether something else, or nothing, is now at that address. The thread need not be stopped. */
bool ls_tracee_lacks_finisher(pid_t tid, uint64_t finisher);

/* Has the helper do the rest of the call, unless a signal handler runs first. */
void ls_tracee_send_to_finisher(pid_t tid, uint64_t finisher, LsRange libc, const LsSystemCall *call,
                                LsForeseeHandler foresee);
