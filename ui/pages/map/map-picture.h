/* Draws the cells of a map grid in rows, with their addresses and a legend. */
#pragma once

#include "analysis/map-grid.h"
#include "widgets/drawing.h"

enum { LS_MAP_CELL_SIDE = 12 };

/* Where the cells lie in a widget. */
typedef struct {
    int x, y;
    guint columns, rows; /* at least 1 */
} LsMapFrame;

LsMapFrame ls_map_frame(GtkWidget *widget);

/* `cells` holds the LsMapCell on screen. `chosen` is an index into it, or negative. */
void ls_map_draw(const LsCanvas *canvas, const LsMapFrame *frame, const GArray *cells, guint64 scale,
                 gint64 chosen);
