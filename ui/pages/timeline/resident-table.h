/* The kind of table that lists the parts of a process's resident memory. */
#pragma once

#include "analysis.h"
#include "widgets/row-listing.h"

extern const LsTableKind ls_resident_table;

/* The parts as they were at `time`, and how far they have changed since `since`. */
gpointer ls_resident_table_data(const LsAnalysis *analysis, double since, double time);
