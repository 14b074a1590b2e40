/* Has a thread in a ptrace stop make system calls through the helper's LsCopier. One thread at a time is
 * borrowed. */
#pragma once

#include "preload/protocol.h"

#include <stdbool.h>
#include <sys/types.h>

/* Saves the state of one of the program's threads, both here and in the helper, and blocks its signals but
 * for SIGSYS. Returns false, having changed nothing, if the thread could come to harm. */
bool ls_tracee_borrow(pid_t tid, const LsCopier *copier);

/* The thread's next instruction is then `routine`. The call has up to four arguments. */
bool ls_tracee_prepare_call(pid_t tid, uint64_t routine, const LsSystemCall *call);

/* Returns true if it must make this call before it is given back. */
bool ls_tracee_plan_last_call(LsSystemCall *call);

void ls_tracee_give_back(pid_t tid);
