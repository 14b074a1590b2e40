/* Tells why a process that was started elsewhere is closed to us. */
#pragma once

#include <glib.h>

/* Sentences with the cause and the remedy, for a process that could not be read or stopped: it has ended, is
 * another user's, is undumpable or has a tracer, or Yama forbids it. NULL if it is none of these. */
char *ls_explain_denied_access(int pid);
