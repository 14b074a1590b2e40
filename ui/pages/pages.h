/* The pages of the window. */
#pragma once

#include "state.h"

GtkWidget *ls_leaks_page_new(LsState *state);
GtkWidget *ls_heap_page_new(LsState *state);
GtkWidget *ls_timeline_page_new(LsState *state);
GtkWidget *ls_map_page_new(LsState *state);
GtkWidget *ls_growth_page_new(LsState *state);
GtkWidget *ls_compare_page_new(LsState *state);
