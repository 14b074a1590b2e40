/* The kinds of table about memory that is still held. */
#pragma once

#include "pages/details.h"

/* Its data is an LsSiteList. */
extern const LsTableKind ls_growth_table;

extern const LsTableKind ls_retained_table;

/* `check` is one of the analysis's process. */
gpointer ls_retained_table_data(LsAnalysis *analysis, const LsCheck *check);

/* Shows a row of that table, which may be NULL. For a root it shows the largest blocks below it. */
void ls_retained_table_fill_details(const LsRow *row, LsDetails *details);
