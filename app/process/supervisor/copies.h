/* Makes frozen copies of a process that is held.
 *
 * A copy is a child of the supervisor, so the program hears nothing of it. Before the program goes on, it has
 * given up the program's descriptors, shared memory and session. It then sleeps with all signals blocked
 * until it is killed: by the app, by the supervisor, or by the supervisor's death. */
#pragma once

#include "process/supervisor/protocol.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;         /* of the copy, or 0 */
    bool has_borrowed; /* then the thread was run, and is about to stop again where it was */
} LsCopyResult;

/* `tid` is one of the process's threads, stopped by PTRACE_INTERRUPT. */
LsCopyResult ls_copies_make(const LsOrder *order, pid_t tid);

/* Takes the end of any child. */
void ls_copies_notice_end(pid_t pid);

bool ls_copies_exist(void);
void ls_copies_kill(void);
