/* Between the parts of tracee.h and loan.h that all processors share, and those that each has. */
#pragma once

#include "arch/abi.h"
#include "arch/tracee.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

/* Adds the vector registers to its words. */
static inline void ls_tracee_add_vectors(LsStoppedThread *thread)
{
    size_t room = (LS_MAX_REGISTER_WORDS - thread->n_words) * sizeof(uint64_t);
    struct iovec state = {thread->words + thread->n_words, room};
    if (ptrace(PTRACE_GETREGSET, thread->tid, LS_NOTE_ALL_VECTORS, &state) == 0 ||
        ptrace(PTRACE_GETREGSET, thread->tid, NT_PRFPREG, &state) == 0)
        thread->n_words += state.iov_len / sizeof(uint64_t);
}

/* The kernel aborts a restartable sequence when the thread next runs, but only if it is still within it.
 * Returns where a thread that is taken away from `pc` must go on. */
uint64_t ls_tracee_abort_sequence(pid_t tid, uint64_t pc);

/* libc registers a list of robust mutexes, whose head lies in the struct pthread. Returns 0 if no thread
 * pointer can be verified near it. */
uint64_t ls_tracee_find_thread_pointer(pid_t tid, uint64_t robust_list);
