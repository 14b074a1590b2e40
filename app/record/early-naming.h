/* Names a run's locations while it is still going, so that little is left to do when a snapshot is wanted. */
#pragma once

#include "analysis/functions.h"
#include "symbols/symbolizer.h"

typedef struct LsEarlyNaming LsEarlyNaming;

/* The symbolizer and `skip`, which is as for ls_blame_new(), must outlive it. */
LsEarlyNaming *ls_early_naming_start(LsSymbolizer *symbolizer, const char *const *skip);
void ls_early_naming_stop(LsEarlyNaming *naming);

/* Blocks until all locations so far have names. Any thread may call it. */
LsFunctions *ls_early_naming_catch_up(LsEarlyNaming *naming);
