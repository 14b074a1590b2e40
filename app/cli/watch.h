/* What `run` does while the program runs: it passes signals on, and tells of scheduled checks and of daemons.
 */
#pragma once

#include "record/session.h"

/* Returns the last snapshot, once the session has finished or the user has stopped waiting for a daemon.
 * `capture`, unless NULL, is rewritten after scheduled checks. */
LsSnapshot *ls_cli_watch(LsSession *session, double check_every, const char *capture);
