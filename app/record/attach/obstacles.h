/* What may forbid attaching to a process. Each error names the cause and a remedy. */
#pragma once

#include "process/supervisor.h"

/* Changes nothing in the process. `is_filtered` says that ls_verify_filters() must follow. */
gboolean ls_verify_attachable(int pid, gboolean *is_filtered, GError **error);

/* For a process that could not be read or stopped: puts a better cause in the error, if one is known. */
void ls_name_denied_access(int pid, GError **error);

gboolean ls_verify_unattached(int pid, GError **error);

/* For a process that is held, with none of its `threads` left asleep. After a failure, it has been let go. */
gboolean ls_verify_filters(LsSupervisor *supervisor, const GArray *threads, GError **error);

/* The most seccomp filters that any of its threads has. */
guint ls_count_filters(int pid);
