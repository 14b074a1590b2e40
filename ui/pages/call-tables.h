/* The kinds of table that show a cost tree. */
#pragma once

#include "analysis/call-path.h"
#include "pages/cost-tree.h"
#include "widgets/row-listing.h"

/* Their items are LsFunctionCost, and their keys are from ls_function_key(). */
extern const LsTableKind ls_functions_table, ls_callers_table, ls_callees_table;

/* Their items are LsCallRow. */
extern const LsTableKind ls_top_down_table, ls_bottom_up_table;

/* The data for any of them. `function` matters to callers and callees only. */
gpointer ls_call_table_data(LsCostTree *costs, guint32 function);

/* For a row of any of them. */
LsCostTree *ls_call_table_costs(const LsRow *row);
LsCallPath *ls_call_table_path(const LsRow *row);
