/* Whether running a command would repeat an earlier run. */
#pragma once

#include "snapshot/snapshot.h"

/* Fails unless `name`, looked up from `directory` (NULL for ours) in `search_path`, is a program of that run,
 * and none of the user's own modules in it has been rebuilt. */
gboolean ls_check_same_program(const LsSnapshot *run, const char *name, const char *directory,
                               const char *search_path, GError **error);
