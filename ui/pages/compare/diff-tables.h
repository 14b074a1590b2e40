/* The kinds of table that compare two runs. Their items are LsDiffEntry, or LsDiffType. */
#pragma once

#include "analysis.h"
#include "analysis/diff.h"
#include "widgets/row-listing.h"

/* The data of each: a comparison that threads may share. */
typedef struct {
    LsDiff *diff;
    LsFunctions *old_functions, *new_functions;
    guint8 *old_matches, *new_matches; /* for each function; NULL without a filter */
    char *filter;
} LsComparison;

/* Slow. Fails as ls_diff_new() does. */
LsComparison *ls_comparison_new(LsAnalysis *old_run, LsAnalysis *new_run, const char *filter, GError **error);
LsComparison *ls_comparison_ref(LsComparison *comparison);
void ls_comparison_unref(LsComparison *comparison);

extern const LsTableKind ls_leak_changes_table, ls_site_changes_table, ls_type_changes_table;
