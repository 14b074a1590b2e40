#include "toolkit.h"

/* While no cell of the cursor's column has the focus, an Up or Down key only moves the focus to one: the
 * cursor stays, and its path is lost. */
static gboolean focus_a_cell(GSignalInvocationHint *hint, guint n_values, const GValue *values,
                             gpointer unused)
{
    GtkTreeViewColumn *column = NULL;
    gtk_tree_view_get_cursor(g_value_get_object(&values[0]), NULL, &column);
    if (column && g_value_get_enum(&values[1]) == GTK_MOVEMENT_DISPLAY_LINES) {
        GtkCellArea *area = gtk_cell_layout_get_area(GTK_CELL_LAYOUT(column));
        if (!gtk_cell_area_get_focus_cell(area))
            gtk_cell_area_focus(area, GTK_DIR_DOWN);
    }
    return TRUE;
}

void ls_toolkit_prepare(void)
{
    g_autoptr(GTypeClass) tree_view = g_type_class_ref(GTK_TYPE_TREE_VIEW);
    g_signal_add_emission_hook(g_signal_lookup("move-cursor", GTK_TYPE_TREE_VIEW), 0, focus_a_cell, NULL,
                               NULL);

    /* The first call makes GIO lose any tables of content types that it has loaded. So it is made now, and
     * not by a file dialog after the icons have loaded them. */
    g_content_type_get_mime_dirs();
}

/* Pango's shared renderer keeps the opacity of the last layout that it drew, and a text view draws bare
 * glyphs, which take it on. A plain space puts it back. */
static gboolean reset_opacity(GtkWidget *view, cairo_t *cr)
{
    g_autoptr(PangoLayout) space = gtk_widget_create_pango_layout(view, " ");
    pango_cairo_show_layout(cr, space);
    return GDK_EVENT_PROPAGATE;
}

void ls_text_view_set_up(GtkTextView *view, const char *name)
{
    atk_object_set_name(gtk_widget_get_accessible(GTK_WIDGET(view)), name);
    g_signal_connect(view, "draw", G_CALLBACK(reset_opacity), NULL);
}
