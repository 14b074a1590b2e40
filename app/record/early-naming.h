/* Names a run's locations while it is still going, so that the timeline can tell its sites apart, and little
 * is left to do when a report is wanted. Any thread may ask for the names. */
#pragma once

#include "analysis/functions.h"
#include "symbols/symbolizer.h"

typedef struct LsEarlyNaming LsEarlyNaming;

/* The symbolizer and `skip`, which is as for ls_blame_new(), must outlive it. */
LsEarlyNaming *ls_early_naming_start(LsSymbolizer *symbolizer, const char *const *skip);
void ls_early_naming_stop(LsEarlyNaming *naming);

/* What has been named so far, without waiting; NULL at first. */
LsFunctions *ls_early_naming_ref_latest(LsEarlyNaming *naming);

/* Blocks until all locations so far have names. */
LsFunctions *ls_early_naming_catch_up(LsEarlyNaming *naming);
