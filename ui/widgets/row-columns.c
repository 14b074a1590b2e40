#include "widgets/row-columns.h"

#include "base/text-safe.h"
#include "widgets/cost-renderer.h"
#include "widgets/drawing.h"
#include "widgets/history-renderer.h"

#include <glib/gi18n.h>
#include <math.h>

/* Pango takes long over the longest C++ names, and no column is that wide. */
enum { LONGEST_NAME = 400, HEADER_PADDING = 36, CELL_PADDING = 14 };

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
    g_object_set(cell, "fraction", MIN(fraction, 1.0), NULL);
    show_text(column, cell, model, iter, index);
}

static void show_history(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                         GtkTreeIter *iter, gpointer index)
{
    const LsRow *row = ls_row_store_get(model, iter);
    const LsRowSource *source = row && row->item ? row->listing->source : NULL;
    ls_history_renderer_set(LS_HISTORY_RENDERER(cell),
                            source ? source->kind->history(source->data, row->item) : NULL);
}

static void add_cell(GtkTreeViewColumn *column, LsColumnKind kind, guint index)
{
    GtkCellRenderer *cell;
    GtkTreeCellDataFunc show = show_text;
    if (kind == LS_COLUMN_COST) {
        cell = g_object_new(LS_TYPE_COST_RENDERER, NULL);
        show = show_cost;
    } else if (kind == LS_COLUMN_HISTORY) {
        cell = g_object_new(LS_TYPE_HISTORY_RENDERER, NULL);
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
