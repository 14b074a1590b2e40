/* Has a supervisor move a process on in small steps; see LsMove. The process stands still between two calls,
 * and runs on by itself once the stepper is freed. One thread at a time may use it. */
#pragma once

#include "process/supervisor.h"

typedef struct LsStepper LsStepper;

/* NULL, with an errno in `error`, if the process could not be stopped. */
LsStepper *ls_stepper_new(LsSupervisor *supervisor, int pid, const LsLayout *layout, int *error);
void ls_stepper_free(LsStepper *stepper);

/* Interrupts the move after that time, unless it is negative, or as soon as `wakeup` can be read. */
LsStop ls_stepper_move(LsStepper *stepper, const LsMove *move, int milliseconds, int wakeup);

/* An array of LsFollowedThread, which is empty if the process has been let go. */
GArray *ls_stepper_list_threads(LsStepper *stepper);
