#include "widgets/history-renderer.h"

#include "snapshot/snapshot.h"

enum { MARGIN_X = 6, MARGIN_Y = 3 };

struct _LsHistoryRenderer {
    GtkCellRenderer parent_instance;
    const GArray *history;
};

G_DEFINE_FINAL_TYPE(LsHistoryRenderer, ls_history_renderer, GTK_TYPE_CELL_RENDERER)

static void trace(cairo_t *cr, const GArray *history, const GdkRectangle *plot)
{
    const LsGrowthPoint *points = &g_array_index(history, LsGrowthPoint, 0);
    double duration = MAX(points[history->len - 1].time - points[0].time, 1e-9);
    guint64 most = 1;
    for (guint i = 0; i < history->len; i++)
        most = MAX(most, points[i].bytes);
    for (guint i = 0; i < history->len; i++)
        cairo_line_to(cr, plot->x + plot->width * (points[i].time - points[0].time) / duration,
                      plot->y + plot->height * (1 - (double)points[i].bytes / (double)most));
}

static void render(GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget, const GdkRectangle *background,
                   const GdkRectangle *area, GtkCellRendererState flags)
{
    const GArray *history = LS_HISTORY_RENDERER(cell)->history;
    if (!history || history->len < 2)
        return;
    GdkRectangle plot = {area->x + MARGIN_X, area->y + MARGIN_Y, area->width - 2 * MARGIN_X,
                         area->height - 2 * MARGIN_Y};
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    GdkRGBA colour;
    gtk_style_context_get_color(style, gtk_style_context_get_state(style), &colour);

    cairo_new_path(cr);
    trace(cr, history, &plot);
    gdk_cairo_set_source_rgba(cr, &colour);
    cairo_set_line_width(cr, 1.25);
    cairo_stroke_preserve(cr);
    cairo_line_to(cr, plot.x + plot.width, plot.y + plot.height);
    cairo_line_to(cr, plot.x, plot.y + plot.height);
    cairo_set_source_rgba(cr, colour.red, colour.green, colour.blue, 0.18);
    cairo_fill(cr);
}

static void get_preferred_size(GtkCellRenderer *cell, GtkWidget *widget, int *minimum, int *natural)
{
    if (minimum)
        *minimum = 2 * MARGIN_X;
    if (natural)
        *natural = 2 * MARGIN_X;
}

static void ls_history_renderer_class_init(LsHistoryRendererClass *class)
{
    GTK_CELL_RENDERER_CLASS(class)->render = render;
    GTK_CELL_RENDERER_CLASS(class)->get_preferred_width = get_preferred_size;
    GTK_CELL_RENDERER_CLASS(class)->get_preferred_height = get_preferred_size;
}

static void ls_history_renderer_init(LsHistoryRenderer *self)
{
}

void ls_history_renderer_set(LsHistoryRenderer *self, const GArray *history)
{
    self->history = history;
}
