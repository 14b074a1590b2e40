/* A window with one button, which is clicked once it has drawn its text. "dropped" plants a leak there. */
#include "common.h"

#include <gtk/gtk.h>

static void on_clicked(GtkButton *button, gpointer held)
{
    static void *volatile kept;
    place_block(&kept, held);
    gtk_main_quit();
}

static gboolean click(gpointer button)
{
    gtk_button_clicked(button);
    return G_SOURCE_REMOVE;
}

static gboolean on_drawn(GtkWidget *button, cairo_t *context, gpointer unused)
{
    g_signal_handlers_disconnect_by_func(button, on_drawn, NULL);
    g_idle_add(click, button);
    return FALSE;
}

int main(int argc, char **argv)
{
    gtk_init(&argc, &argv);
    GtkWidget *window = gtk_window_new(GTK_WINDOW_TOPLEVEL), *button = gtk_button_new_with_label("Press me");
    g_signal_connect(button, "clicked", G_CALLBACK(on_clicked), is_held(argv) ? argv : NULL);
    g_signal_connect_after(button, "draw", G_CALLBACK(on_drawn), NULL);
    gtk_container_add(GTK_CONTAINER(window), button);
    gtk_widget_show_all(window);
    gtk_main();
    return 0;
}
