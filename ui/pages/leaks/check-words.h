/* What the Leaks page says about a check, or about the lack of one. All of it is plain, valid UTF-8. */
#pragma once

#include "analysis.h"
#include "widgets/empty-state.h"

/* For a process in which there is no leak to show. `live` says whether it can be checked now. */
void ls_explain_no_leaks(LsEmptyState *empty, const LsAnalysis *analysis, gboolean live);

/* The amount of each verdict. */
char *ls_describe_totals(const LsCheck *check);

/* When the check was made, and how much it stopped and read. */
char *ls_describe_reliability(const LsCheck *check);

/* A sentence on each line; NULL if the check saw everything. */
char *ls_describe_blind_spots(const LsCheck *check);

char *ls_describe_leak(const LsLeak *leak);
