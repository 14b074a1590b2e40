/* For GTK 3 and 4: shows a window, and closes it once it has been drawn. */
#include "plant.h"

#include <gtk/gtk.h>

DEFINE_PLANT(g_object_new(GTK_TYPE_ENTRY_BUFFER, NULL))

static gboolean close_window(gpointer window)
{
    plant();
    gtk_window_close(window);
    return G_SOURCE_REMOVE;
}

static gboolean on_frame(GtkWidget *window, GdkFrameClock *clock, gpointer unused)
{
    g_idle_add(close_window, window);
    return G_SOURCE_REMOVE;
}

static void on_activate(GtkApplication *application)
{
    GtkWidget *window = gtk_application_window_new(application),
              *button = gtk_button_new_with_label("Press me");
    g_object_set(window, "child", button, NULL);
    gtk_widget_set_visible(button, TRUE);
    gtk_widget_add_tick_callback(window, on_frame, NULL, NULL);
    gtk_window_present(GTK_WINDOW(window));
}

int main(void)
{
    g_autoptr(GtkApplication) application = gtk_application_new(NULL, G_APPLICATION_NON_UNIQUE);
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), NULL);
    return g_application_run(G_APPLICATION(application), 0, NULL);
}
