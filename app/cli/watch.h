/* What `run` does while the program runs: it passes signals on, and tells of scheduled checks and of daemons.
 */
#pragma once

#include "record/session.h"

/* Comes before the program starts. A signal then waits for ls_cli_watch(), and does not end us without it. */
void ls_cli_hold_signals(void);

/* Returns the last snapshot, once the session has finished or the user has stopped waiting for a daemon.
 * `capture`, unless NULL, is rewritten after scheduled checks. */
LsSnapshot *ls_cli_watch(LsSession *session, double check_every, double seconds, const char *capture);

/* Whether Ctrl-C or the like has come since the first ls_cli_watch(), and not from the program itself. */
gboolean ls_cli_was_interrupted(void);
