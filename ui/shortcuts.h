/* The keyboard shortcuts, and the window that lists them. */
#pragma once

#include <gtk/gtk.h>

void ls_shortcuts_install(GtkApplication *application);

void ls_shortcuts_show(GtkWindow *parent);
