/* Checks a process that nobody recorded, alive or in a core file. Both functions block, and return a snapshot
 * of that process alone. An error's message names it. */
#pragma once

#include "snapshot/snapshot.h"

/* The process stands still while it is read. Nothing is put into it. */
LsSnapshot *ls_check_unrecorded(int pid, GError **error);

/* `executable`, which may be NULL, is where the program's file is now. */
LsSnapshot *ls_check_core(const char *path, const char *executable, GError **error);
