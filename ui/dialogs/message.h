/* Short dialogs over the window that holds `parent`. None runs a main loop of its own. */
#pragma once

#include <gtk/gtk.h>

/* Not yet shown, and without buttons. It is destroyed after the caller's "response" handler. `message` may
 * hold any bytes. */
GtkDialog *ls_message_new(GtkWidget *parent, GtkMessageType type, const char *title, const char *message);

void ls_show_error(GtkWidget *parent, const char *title, const char *message);
