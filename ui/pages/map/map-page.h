/* The heap's address space as a picture. */
#pragma once

#include "state.h"

#define LS_TYPE_MAP_PAGE (ls_map_page_get_type())
G_DECLARE_FINAL_TYPE(LsMapPage, ls_map_page, LS, MAP_PAGE, GtkStack)

GtkWidget *ls_map_page_new(LsState *state);
