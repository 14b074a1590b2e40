/* Opens source files in the user's editor. */
#pragma once

#include <gtk/gtk.h>

/* Splits `command` into words as a shell would, and only then puts `path` for %f and `line` for %l, so that
 * nothing in a path is ever interpreted. Without a %f, the path becomes the last argument. */
char **ls_editor_arguments(const char *command, const char *path, guint line, GError **error);

/* `path` is absolute. A failure is shown over `parent`. */
void ls_editor_open(GtkWidget *parent, const char *path, guint line);
