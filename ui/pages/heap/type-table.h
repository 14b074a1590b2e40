/* The table of the live blocks at the last check, by their types. */
#pragma once

#include "pages/site-list.h"
#include "widgets/empty-state.h"
#include "widgets/row-table.h"

/* Its data is an LsSiteList, whose filter applies to the types' names. */
extern const LsTableKind ls_type_table;

/* Without an earlier check, the names get the room of the changes. */
void ls_type_table_fit_columns(LsRowTable *table, const LsProcess *process);

/* Which checks the figures are from; "" if there are none. */
char *ls_describe_types(const LsProcess *process);

/* `action` makes a check; it is NULL while one is being made. */
void ls_explain_no_types(LsEmptyState *empty, LsState *state, const char *action);
