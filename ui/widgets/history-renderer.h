/* A cell with a small chart of a site's bytes over time. */
#pragma once

#include <gtk/gtk.h>

#define LS_TYPE_HISTORY_RENDERER (ls_history_renderer_get_type())
G_DECLARE_FINAL_TYPE(LsHistoryRenderer, ls_history_renderer, LS, HISTORY_RENDERER, GtkCellRenderer)

/* `history` holds LsGrowthPoint, and must last until the cell is drawn. It may be NULL. */
void ls_history_renderer_set(LsHistoryRenderer *self, const GArray *history);
