/* Has a supervisor hold a process still. It may be any process that ptrace is allowed on. */
#pragma once

#include "process/supervisor.h"

/* Returns an array of LsStoppedThread, never empty. A supervisor holds one process at a time: other callers
 * wait until this thread has called ls_tracer_resume(). */
GArray *ls_tracer_stop(LsSupervisor *supervisor, int pid, const LsLayout *layout, LsWaking waking,
                       GError **error);

/* Reads the process that is held, protected pages too. Returns how many of the first bytes it got. */
gsize ls_tracer_read(LsSupervisor *supervisor, guint64 address, gpointer buffer, gsize size);

/* Makes a frozen copy of the process that is held, for the caller to kill. Returns its pid, or 0 if that
 * cannot be done unnoticed. `adopts_orphans` says that the supervisor is the nearest subreaper above the
 * process. */
int ls_tracer_copy(LsSupervisor *supervisor, int pid, const LsLayout *layout, gboolean adopts_orphans);

typedef enum {
    LS_HOLD_KEPT,
    LS_HOLD_LET_GO,  /* since we were paused */
    LS_HOLD_SPOILED, /* by a thread that was left asleep and woke up */
    LS_HOLD_KILLED,
} LsHold;

/* Returns whether the process stayed still all the while. */
LsHold ls_tracer_resume(LsSupervisor *supervisor);

/* A sentence, with the remedy, for the errno with which a supervisor has failed to stop a process. */
const char *ls_tracer_explain_refusal(int error);
