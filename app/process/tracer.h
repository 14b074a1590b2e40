/* Has a supervisor hold a process still. It may be any process that ptrace is allowed on. */
#pragma once

#include "process/supervisor.h"

/* Returns an array of LsStoppedThread, never empty. A supervisor holds one process at a time: other callers
 * wait until this thread has called ls_tracer_resume(). */
GArray *ls_tracer_stop(LsSupervisor *supervisor, int pid, const LsLayout *layout, GError **error);

typedef enum { LS_HOLD_KEPT, LS_HOLD_LET_GO, LS_HOLD_KILLED } LsHold;

/* Returns whether the process stayed still all the while. */
LsHold ls_tracer_resume(LsSupervisor *supervisor);
