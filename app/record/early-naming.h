/* Names a run's locations while it is still going, so that little is left to do when a report is wanted. */
#pragma once

#include "symbols/symbolizer.h"

typedef struct LsEarlyNaming LsEarlyNaming;

/* The symbolizer must outlive it. */
LsEarlyNaming *ls_early_naming_start(LsSymbolizer *symbolizer);
void ls_early_naming_stop(LsEarlyNaming *naming);
