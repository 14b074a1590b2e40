/* The result of the last check: the leak tree, and the selected leak in detail. */
#pragma once

#include "state.h"

#define LS_TYPE_LEAKS_PAGE (ls_leaks_page_get_type())
G_DECLARE_FINAL_TYPE(LsLeaksPage, ls_leaks_page, LS, LEAKS_PAGE, GtkBox)

GtkWidget *ls_leaks_page_new(LsState *state);
