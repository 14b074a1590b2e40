/* Traces one process for as long as the app follows a block in it: sets traps, steps, and tells of each stop.
 * See LsMove in protocol.h. The tracer is a thread of its own, so checks of other processes go on meanwhile.
 * These functions are for the thread that reaps. */
#pragma once

#include "process/supervisor/protocol.h"

#include <sys/types.h>

/* Takes `channel`. */
void ls_follow_begin(const LsOrder *order, int channel);

/* Takes every stop and end that waitpid reports. Returns whether that stop is only the tracer's business. */
bool ls_follow_notice(pid_t tid, int status);

/* Has it let go of that process, or of any if `pid` is 0. Returns false until it has; reap, and ask again. */
bool ls_follow_end(pid_t pid);
