/* A cell with a right-aligned figure over a bar. To GtkCellRendererText it adds the property "fraction" (a
 * double from 0 to 1). */
#pragma once

#include <gtk/gtk.h>

#define LS_TYPE_COST_RENDERER (ls_cost_renderer_get_type())
G_DECLARE_FINAL_TYPE(LsCostRenderer, ls_cost_renderer, LS, COST_RENDERER, GtkCellRendererText)
