/* Reads and sets the state of a thread that the caller traces. It is in a ptrace stop, unless a function says
 * otherwise. */
#pragma once

#include "arch/stopped-thread.h"
#include "preload/protocol.h"

#include <sys/types.h>

/* The kernel's own results for a call that it will make again. */
enum { LS_FIRST_RESTART_CODE = 512, LS_RESTART_UNLESS_HANDLED = 514, LS_LAST_RESTART_CODE = 516 };

/* What /proc shows of a thread that sleeps in a system call. */
typedef struct {
    LsSystemCall call;
    uint64_t sp, pc;
} LsSleep;

/* Fills all but `tid`. Registers that can hold only leftovers are left out. */
void ls_tracee_describe(LsRange libc, LsStoppedThread *thread);

/* The same for a thread that is not stopped. Returns false if it cannot be described without that. */
bool ls_tracee_describe_asleep(LsRange libc, const LsSleep *sleep, LsStoppedThread *thread);

/* Returns false unless the thread is on its way out of a system call. */
bool ls_tracee_read_call(pid_t tid, LsSystemCall *call);

void ls_tracee_set_result(pid_t tid, int64_t result);

/* Whether something else, or nothing, is now at that address. The thread need not be stopped. */
bool ls_tracee_lacks_finisher(pid_t tid, uint64_t finisher);

/* Has the helper do the rest of the call, unless a signal handler runs first. */
void ls_tracee_send_to_finisher(pid_t tid, uint64_t finisher, const LsSystemCall *call);

/* Whether a stop leaves no trace in that call, whatever its descriptors are. */
bool ls_call_restarts_exactly(const LsSystemCall *call);
