#include "widgets/row-columns.h"

#include "base/text-safe.h"
#include "snapshot/snapshot.h"
#include "widgets/drawing.h"

#include <glib/gi18n.h>
#include <math.h>

/* Pango takes long over the longest C++ names, and no column is that wide. */
enum { LONGEST_NAME = 400, HEADER_PADDING = 36, CELL_PADDING = 14 };

/* A cell with a right-aligned figure over a bar. */
G_DECLARE_FINAL_TYPE(LsCostRenderer, ls_cost_renderer, LS, COST_RENDERER, GtkCellRendererText)

struct _LsCostRenderer {
    GtkCellRendererText parent_instance;
    double fraction; /* from 0 to 1 */
};

G_DEFINE_FINAL_TYPE(LsCostRenderer, ls_cost_renderer, GTK_TYPE_CELL_RENDERER_TEXT)

static void draw_bar(cairo_t *cr, const GdkRectangle *area, double fraction, gboolean selected)
{
    static const GdkRGBA plain = {0.21, 0.52, 0.89, 0.3}, on_selection = {1, 1, 1, 0.25};
    if (fraction <= 0)
        return;
    int width = CLAMP((int)(fraction * area->width), 1, area->width);
    gdk_cairo_set_source_rgba(cr, selected ? &on_selection : &plain);
    cairo_rectangle(cr, area->x + area->width - width, area->y + 1, width, area->height - 2);
    cairo_fill(cr);
}

static void render_cost(GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget, const GdkRectangle *background,
                        const GdkRectangle *area, GtkCellRendererState flags)
{
    draw_bar(cr, area, LS_COST_RENDERER(cell)->fraction, (flags & GTK_CELL_RENDERER_SELECTED) != 0);
    GTK_CELL_RENDERER_CLASS(ls_cost_renderer_parent_class)->render(cell, cr, widget, background, area, flags);
}

static void ls_cost_renderer_class_init(LsCostRendererClass *class)
{
    GTK_CELL_RENDERER_CLASS(class)->render = render_cost;
}

static void ls_cost_renderer_init(LsCostRenderer *self)
{
    gtk_cell_renderer_set_alignment(GTK_CELL_RENDERER(self), 1, 0.5F);
    gtk_cell_renderer_set_padding(GTK_CELL_RENDERER(self), 6, 2);
}

enum { MARGIN_X = 6, MARGIN_Y = 3 };

/* A cell with a small chart of a site's bytes over time. */
G_DECLARE_FINAL_TYPE(LsHistoryRenderer, ls_history_renderer, LS, HISTORY_RENDERER, GtkCellRenderer)

struct _LsHistoryRenderer {
    GtkCellRenderer parent_instance;
    const GArray *history; /* LsGrowthPoint, which must last until the cell is drawn; or NULL */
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

static void render_history(GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget,
                           const GdkRectangle *background, const GdkRectangle *area,
                           GtkCellRendererState flags)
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
    GTK_CELL_RENDERER_CLASS(class)->render = render_history;
    GTK_CELL_RENDERER_CLASS(class)->get_preferred_width = get_preferred_size;
    GTK_CELL_RENDERER_CLASS(class)->get_preferred_height = get_preferred_size;
}

static void ls_history_renderer_init(LsHistoryRenderer *self)
{
}

static char *cell_text(const LsRow *row, guint column)
{
    if (!row || !row->item)
        return g_strdup("");
    const LsRowSource *source = row->listing->source;
    g_autofree char *text = source->kind->text(source->data, row->item, column);
    return ls_text_shorten(text, LONGEST_NAME);
}

static char *row_detail(const LsRow *row)
{
    const LsRowSource *source = row->listing->source;
    return source->kind->detail ? source->kind->detail(source->data, row->item) : g_strdup("");
}

static char *stand_in_text(const LsRow *row, GtkTreeModel *model, GtkTreeIter *iter)
{
    if (!row || !row->left_out)
        return g_strdup("…");
    GtkTreeIter parent;
    gboolean nested = gtk_tree_model_iter_parent(model, &parent, iter);
    g_autofree char *count = ls_format_count(row->left_out);
    if (gtk_tree_model_iter_n_children(model, nested ? &parent : NULL) > LS_MOST_ROWS)
        return g_strdup_printf(ngettext("%s more: sort or search to reach it",
                                        "%s more: sort or search to reach them", row->left_out),
                               count);
    return g_strdup_printf(ngettext("%s more…", "%s more…", row->left_out), count);
}

static void show_name(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                      GtkTreeIter *iter, gpointer index)
{
    const LsRow *row = ls_row_store_get(model, iter);
    gboolean real = row && row->item;
    g_autofree char *name = real ? cell_text(row, GPOINTER_TO_UINT(index)) : stand_in_text(row, model, iter);
    g_autofree char *detail = real ? row_detail(row) : g_strdup("");
    g_autofree char *text = *detail ? g_strconcat(name, "   ", detail, NULL) : g_strdup(name);

    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    PangoAttribute *dim = pango_attr_foreground_alpha_new(G_MAXUINT16 * 6 / 10);
    dim->start_index = real ? strlen(name) : 0;
    pango_attr_list_insert(attributes, dim);
    g_object_set(cell, "text", text, "attributes", attributes, NULL);
}

static void show_text(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                      GtkTreeIter *iter, gpointer index)
{
    g_autofree char *text = cell_text(ls_row_store_get(model, iter), GPOINTER_TO_UINT(index));
    g_object_set(cell, "text", text, NULL);
}

static void show_cost(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                      GtkTreeIter *iter, gpointer index)
{
    const LsRow *row = ls_row_store_get(model, iter);
    double whole = row && row->item ? row->listing->whole[GPOINTER_TO_UINT(index)] : 0;
    double fraction = 0;
    if (row && whole > 0) {
        const LsRowSource *source = row->listing->source;
        fraction = fabs(source->kind->value(source->data, row->item, GPOINTER_TO_UINT(index))) / whole;
    }
    LS_COST_RENDERER(cell)->fraction = MIN(fraction, 1.0);
    show_text(column, cell, model, iter, index);
}

static void show_history(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                         GtkTreeIter *iter, gpointer index)
{
    const LsRow *row = ls_row_store_get(model, iter);
    const LsRowSource *source = row && row->item ? row->listing->source : NULL;
    LS_HISTORY_RENDERER(cell)->history = source ? source->kind->history(source->data, row->item) : NULL;
}

static void add_cell(GtkTreeViewColumn *column, LsColumnKind kind, guint index)
{
    GtkCellRenderer *cell;
    GtkTreeCellDataFunc show = show_text;
    if (kind == LS_COLUMN_COST) {
        cell = g_object_new(ls_cost_renderer_get_type(), NULL);
        show = show_cost;
    } else if (kind == LS_COLUMN_HISTORY) {
        cell = g_object_new(ls_history_renderer_get_type(), NULL);
        show = show_history;
    } else {
        cell = g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "ellipsize", PANGO_ELLIPSIZE_END, "xpad", 6,
                            "xalign", kind == LS_COLUMN_FIGURE ? 1.0 : 0.0, NULL);
        if (kind == LS_COLUMN_NAME)
            show = show_name;
    }
    gtk_tree_view_column_pack_start(column, cell, TRUE);
    gtk_tree_view_column_set_cell_data_func(column, cell, show, GUINT_TO_POINTER(index), NULL);
}

GtkTreeViewColumn *ls_row_column_new(GtkWidget *view, const LsColumn *column, guint index)
{
    const char *title = _(column->title);
    int width = MAX(column->chars * ls_text_width(view, "0") + CELL_PADDING,
                    ls_text_width(view, title) * 9 / 8 + HEADER_PADDING);
    GtkTreeViewColumn *result =
        g_object_new(GTK_TYPE_TREE_VIEW_COLUMN, "title", title, "sizing", GTK_TREE_VIEW_COLUMN_FIXED,
                     "fixed-width", width, "resizable", column->kind != LS_COLUMN_NAME, "expand",
                     column->kind == LS_COLUMN_NAME, "clickable", TRUE, NULL);
    add_cell(result, column->kind, index);
    if (column->tooltip)
        gtk_widget_set_tooltip_text(gtk_tree_view_column_get_button(result), _(column->tooltip));
    return result;
}

char *ls_row_tooltip(const LsRow *row)
{
    if (!row->item)
        return NULL;
    const LsTableKind *kind = row->listing->source->kind;
    GString *tooltip = g_string_new(NULL);
    for (guint i = 0; i < kind->n_columns; i++) {
        g_autofree char *text = cell_text(row, i);
        if (kind->columns[i].kind == LS_COLUMN_NAME) {
            g_autofree char *detail = row_detail(row);
            g_autofree char *heading = g_strconcat(text, *detail ? "\n" : "", detail, NULL);
            g_string_prepend(tooltip, heading);
        } else if (*text) {
            g_string_append_c(tooltip, '\n');
            /* Translators: a column's title, and what a row has in that column. */
            g_string_append_printf(tooltip, _("%s: %s"), _(kind->columns[i].title), text);
        }
    }
    return g_strchug(g_string_free(tooltip, FALSE));
}
