/* Serves the orders by which the app borrows one thread of a process that is held; see arch/loan.h. */
#pragma once

#include "process/supervisor/protocol.h"

/* Waits up to that long for a stop, and has it noticed. Returns false if there was none. */
typedef bool (*LsAwaitStops)(long microseconds);

/* After an error, the hold must end. */
LsReceipt ls_loan_serve(const LsOrder *order, LsAwaitStops await);

/* Takes every stop and end that waitpid reports, before the hold does. Returns whether it was the loan's. */
bool ls_loan_notice(pid_t tid, int status);

/* Gives the thread back to the hold, if there is a loan. */
void ls_loan_end(LsAwaitStops await);
