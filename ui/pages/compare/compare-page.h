/* The shown run against another. */
#pragma once

#include "state.h"

#define LS_TYPE_COMPARE_PAGE (ls_compare_page_get_type())
G_DECLARE_FINAL_TYPE(LsComparePage, ls_compare_page, LS, COMPARE_PAGE, GtkBox)

GtkWidget *ls_compare_page_new(LsState *state);
