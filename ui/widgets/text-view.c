#include "widgets/text-view.h"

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
