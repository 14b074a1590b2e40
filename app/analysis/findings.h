/* Makes one finding of growth for each stack of owners, out of its gain and those of its parts. */
#pragma once

#include "analysis/gains.h"

enum { LS_MAX_FINDINGS = 256, LS_MAX_PARTS = 32 };

/* `gains` holds pointers to LsGain. Returns an array of LsGrowth in their rank, with no holders yet. */
GArray *ls_list_findings(const GPtrArray *gains);
