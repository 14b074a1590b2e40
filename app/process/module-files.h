/* Finds the files of a live process's modules. It may see other files than we do, and its own may have been
 * replaced. */
#pragma once

#include "process/mapped-modules.h"

/* Sets the file of each of the `modules`, which were found in the `mappings`. */
void ls_modules_find_files(GArray *modules, const GArray *mappings, int pid);

/* A path to the file that is mapped from `start` on, or NULL. */
char *ls_find_module_file(int pid, guint64 start);
