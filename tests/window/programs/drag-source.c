/* drag-source URI: a small window from which that file can be dragged, as from a file manager. */
#include <gtk/gtk.h>

static void give_uri(GtkWidget *widget, GdkDragContext *context, GtkSelectionData *selection, guint info,
                     guint time, char **uris)
{
    gtk_selection_data_set_uris(selection, uris);
}

int main(int argc, char **argv)
{
    gtk_init(&argc, &argv);
    GtkWidget *button = gtk_button_new_with_label("File");
    gtk_drag_source_set(button, GDK_BUTTON1_MASK, NULL, 0, GDK_ACTION_COPY);
    gtk_drag_source_add_uri_targets(button);
    g_signal_connect(button, "drag-data-get", G_CALLBACK(give_uri), argv + 1);
    GtkWidget *window = g_object_new(GTK_TYPE_WINDOW, "title", "Drag source", "child", button, NULL);
    gtk_window_move(GTK_WINDOW(window), 0, 0);
    gtk_widget_show_all(window);
    gtk_main();
    return 0;
}
