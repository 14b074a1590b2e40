/* A map grid that scrolls and zooms, with one chosen cell. From one grid to the next it keeps to the same
 * addresses.
 *
 * Signals:
 *   "changed" (void)       of the chosen cell, its contents or the zoom */
#pragma once

#include "analysis.h"
#include "analysis/map-grid.h"

#include <gtk/gtk.h>

#define LS_TYPE_MAP_VIEW (ls_map_view_get_type())
G_DECLARE_FINAL_TYPE(LsMapView, ls_map_view, LS, MAP_VIEW, GtkBox)

/* Takes `grid`, which is of the analysis's map and not empty. */
void ls_map_view_show(LsMapView *self, LsAnalysis *analysis, LsMapGrid *grid);

/* Also forgets the zoom and the chosen cell. Emits nothing. */
void ls_map_view_clear(LsMapView *self);

typedef enum { LS_ZOOM_OUT, LS_ZOOM_FIT, LS_ZOOM_IN } LsZoom;

gboolean ls_map_view_can_zoom(LsMapView *self, LsZoom zoom);
void ls_map_view_zoom(LsMapView *self, LsZoom zoom);

/* These need a grid. */
LsAnalysis *ls_map_view_get_analysis(LsMapView *self);
LsMapCell ls_map_view_get_chosen(LsMapView *self);
char *ls_map_view_describe(LsMapView *self, const LsMapCell *cell);
