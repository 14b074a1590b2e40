/* Every function with its costs, above the callers and callees of the selected one. */
#pragma once

#include "pages/cost-tree.h"
#include "widgets/row-table.h"

G_DECLARE_FINAL_TYPE(LsFunctionList, ls_function_list, LS, FUNCTION_LIST, GtkPaned)

void ls_function_list_set_up(LsFunctionList *self, LsState *state);

/* The table of functions, of the kind ls_functions_table. The other two follow its selection. */
LsRowTable *ls_function_list_get_table(LsFunctionList *self);
