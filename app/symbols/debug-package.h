/* Asks dpkg and apt which package has the debug files of a module that came with the system. */
#pragma once

#include "symbols/symbols.h"

typedef struct {
    char *name;         /* NULL if no package owns the module, as on a system without dpkg */
    gboolean is_listed; /* apt knows it, so the archive that has it is set up */
} LsDebugPackage;

/* Blocks for a second or so, the first time for each path. The result stays to the end of the process. */
const LsDebugPackage *ls_find_debug_package(const char *path);
