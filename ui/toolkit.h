/* Works around bugs in GTK and GLib. */
#pragma once

#include <gtk/gtk.h>

/* Call once, before any widget is made. */
void ls_toolkit_prepare(void);

/* For every GtkTextView. `name` is for screen readers. */
void ls_text_view_set_up(GtkTextView *view, const char *name);
