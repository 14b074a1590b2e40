/* The table of the live blocks at the last check, by their types. */
#pragma once

#include "pages/site-list.h"
#include "widgets/empty-state.h"

/* Its data is an LsSiteList, whose filter applies to the types' names. */
extern const LsTableKind ls_type_table;

/* Which checks the figures are from; "" if there are none. */
char *ls_describe_types(const LsProcess *process);

/* `action` makes a check; it is NULL while one is being made. */
void ls_explain_no_types(LsEmptyState *empty, LsState *state, const char *action);
