/* Between the parts of tracee.h and loan.h that all processors share, and those that each has. */
#pragma once

#include "arch/tracee.h"

#include <sys/uio.h>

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

/* Adds the vector registers to its words. */
void ls_tracee_add_vectors(LsStoppedThread *thread);

/* The kernel aborts a restartable sequence when the thread next runs, but only if it is still within it.
 * Returns where a thread that is taken away from `pc` must go on. */
uint64_t ls_tracee_abort_sequence(pid_t tid, uint64_t pc);

/* libc registers a list of robust mutexes, whose head lies in the struct pthread. Returns 0 if no thread
 * pointer can be verified near it. */
uint64_t ls_tracee_find_thread_pointer(pid_t tid, uint64_t robust_list);
