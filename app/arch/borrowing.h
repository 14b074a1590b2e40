/* Has a thread in a ptrace stop make system calls through the helper's LsCopier. */
#pragma once

#include "preload/protocol.h"

#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

typedef struct {
    struct user_regs_struct registers;
    uint64_t signal_mask;
} LsBorrowedThread;

/* Saves the state of one of the program's threads, both here and in the helper, and blocks its signals but
 * for SIGSYS. Returns false, having changed nothing, if the thread could come to harm. */
bool ls_tracee_borrow(pid_t tid, const LsCopier *copier, LsBorrowedThread *saved);

/* The thread's next instruction is then `routine`. The call has up to four arguments. */
bool ls_tracee_prepare_call(pid_t tid, uint64_t routine, const LsSystemCall *call);

void ls_tracee_give_back(pid_t tid, const LsBorrowedThread *saved);
