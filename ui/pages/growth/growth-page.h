/* The sites whose memory keeps rising, and what each holder retains. */
#pragma once

#include "state.h"

#define LS_TYPE_GROWTH_PAGE (ls_growth_page_get_type())
G_DECLARE_FINAL_TYPE(LsGrowthPage, ls_growth_page, LS, GROWTH_PAGE, GtkBox)

GtkWidget *ls_growth_page_new(LsState *state);
