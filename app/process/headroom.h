/* Whether the system has room for one more process beside a given one. */
#pragma once

#include <glib.h>

/* For a process that comes to take `bytes` of memory. It asks the machine, and the limits of the given
 * process and of each control group above it. `root` is the folder that has "proc" and "sys". FALSE when in
 * doubt. */
gboolean ls_has_room_for_process(const char *root, int pid, guint64 bytes);
