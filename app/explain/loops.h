/* Finds the ways out of a loop, so that it need not be stepped through. */
#pragma once

#include "explain/probe.h"

/* An array of guint64: the instructions at which a thread is seen to leave `code`, or to be about to change
 * one of the `watched` registers. `is_complete` tells whether those are all. */
GArray *ls_list_loop_exits(const LsProbe *probe, LsRange code, LsRegisterSet watched, gboolean *is_complete);
