#include "pages/map/map-picture.h"

#include "base/text-safe.h"

#include <glib/gi18n.h>
#include <math.h>

enum { SIDE = LS_MAP_CELL_SIDE, MARGIN = 8, LABELLED_ROWS = 4, LEAST_FILL = 2 };

LsMapFrame ls_map_frame(GtkWidget *widget)
{
    int x = ls_text_width(widget, "000000000000") + 2 * MARGIN;
    int y = ls_line_height(widget) + 2 * MARGIN;
    int columns = (gtk_widget_get_allocated_width(widget) - x - MARGIN) / SIDE;
    int rows = (gtk_widget_get_allocated_height(widget) - y - MARGIN / 2) / SIDE;
    return (LsMapFrame){x, y, MAX(columns, 1), MAX(rows, 1)};
}

static void fill(const LsCanvas *canvas, const GdkRGBA *colour, double alpha, GdkRectangle area)
{
    ls_canvas_set_colour(canvas, colour, alpha);
    gdk_cairo_rectangle(canvas->cr, &area);
    cairo_fill(canvas->cr);
}

static void draw_gap(const LsCanvas *canvas, int x, int y)
{
    for (int offset = 2; offset <= 6; offset += 4) {
        cairo_move_to(canvas->cr, x + offset, y + SIDE - 1);
        cairo_line_to(canvas->cr, x + offset + 3, y);
    }
    ls_canvas_set_colour(canvas, &canvas->text, 0.9);
    cairo_stroke(canvas->cr);
}

static void draw_lost(const LsCanvas *canvas, GdkRectangle area)
{
    static const GdkRGBA white = {1, 1, 1, 1};
    fill(canvas, &canvas->lost, 1, area);
    cairo_move_to(canvas->cr, area.x + 3, area.y + 3);
    cairo_line_to(canvas->cr, area.x + SIDE - 4, area.y + SIDE - 4);
    cairo_move_to(canvas->cr, area.x + SIDE - 4, area.y + 3);
    cairo_line_to(canvas->cr, area.x + 3, area.y + SIDE - 4);
    ls_canvas_set_colour(canvas, &white, 1);
    cairo_stroke(canvas->cr);
}

/* A cell fills from the bottom as far as it is used. The cells of one block are `joined`. */
static void draw_cell(const LsCanvas *canvas, const LsMapCell *cell, int x, int y, gboolean joined)
{
    static const GdkRGBA used[2] = {{0.29, 0.56, 0.89, 1}, {0.33, 0.56, 0.85, 1}};
    GdkRectangle area = {x, y, joined ? SIDE : SIDE - 1, SIDE - 1};
    if (cell->gap) {
        draw_gap(canvas, x, y);
        return;
    }
    if (cell->lost_bytes) {
        draw_lost(canvas, area);
        return;
    }
    int level = (int)lround(area.height * (double)cell->used_bytes / (double)cell->length);
    level = cell->run ? CLAMP(level, LEAST_FILL, area.height) : 0;
    fill(canvas, &canvas->text, 0.12, area);
    fill(canvas, &used[canvas->dark], 1, (GdkRectangle){x, y + area.height - level, area.width, level});
}

static void draw_legend(const LsCanvas *canvas, guint64 scale)
{
    static const LsMapRun run;
    const struct {
        LsMapCell cell;
        const char *name;
    } entries[] = {
        {{.length = 2, .used_bytes = 2, .run = &run}, _("Used")},
        {{.length = 2, .used_bytes = 1, .run = &run}, _("Half used")},
        {{.length = 2}, _("Free")},
        {{.length = 2, .lost_bytes = 1}, _("Lost")},
        {{.gap = TRUE}, _("Huge gap")},
    };
    int x = MARGIN;
    for (gsize i = 0; i < G_N_ELEMENTS(entries); i++) {
        draw_cell(canvas, &entries[i].cell, x, MARGIN + (canvas->line_height - SIDE) / 2 + 1, FALSE);
        ls_canvas_set_colour(canvas, &canvas->text, 1);
        x += SIDE + MARGIN / 2;
        x += ls_canvas_text(canvas, entries[i].name, x, MARGIN, 0, -1) + 3 * MARGIN / 2;
    }
    g_autofree char *size = ls_format_size(scale);
    g_autofree char *text = g_strdup_printf(_("%s a cell"), size);
    ls_canvas_set_colour(canvas, &canvas->text, 0.75);
    ls_canvas_text(canvas, text, canvas->width - MARGIN, MARGIN, 1, MAX(canvas->width - MARGIN - x, 0));
}

void ls_map_draw(const LsCanvas *canvas, const LsMapFrame *frame, const GArray *cells, guint64 scale,
                 gint64 chosen)
{
    draw_legend(canvas, scale);
    for (guint i = 0; i < cells->len; i++) {
        const LsMapCell *cell = &g_array_index(cells, LsMapCell, i);
        int x = frame->x + (int)(i % frame->columns) * SIDE, y = frame->y + (int)(i / frame->columns) * SIDE;
        draw_cell(canvas, cell, x, y,
                  cell->run && cell->run->blocks == 1 && i + 1 < cells->len && cell[1].run == cell->run);
        if (i % (LABELLED_ROWS * frame->columns) == 0) {
            g_autofree char *address = g_strdup_printf("%lx", (unsigned long)cell->address);
            ls_canvas_set_colour(canvas, &canvas->text, 0.6);
            ls_canvas_text(canvas, address, x - MARGIN, y + (SIDE - canvas->line_height) / 2.0, 1, -1);
        }
    }
    if (chosen < 0 || chosen >= cells->len)
        return;
    int column = (int)(chosen % frame->columns), row = (int)(chosen / frame->columns);
    cairo_rectangle(canvas->cr, frame->x + column * SIDE - 1, frame->y + row * SIDE - 1, SIDE + 1, SIDE + 1);
    ls_canvas_set_colour(canvas, &canvas->text, 1);
    cairo_set_line_width(canvas->cr, 2);
    cairo_stroke(canvas->cr);
}
