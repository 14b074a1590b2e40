/* Dialogs that ask for a file. Each returns at once, and calls back only if the user chooses one. */
#pragma once

#include "report/report.h"

#include <gtk/gtk.h>

typedef void (*LsPathFunc)(GtkWindow *parent, const char *path, gpointer data);

/* Returns the dialog, for the caller to add to. */
GtkFileChooser *ls_ask_for_path(GtkWindow *parent, const char *title, GtkFileChooserAction action,
                                const char *verb, LsPathFunc chosen, gpointer data);

void ls_ask_for_capture(GtkWindow *parent, LsPathFunc chosen, gpointer data);

/* Besides the values of LsFormat. */
enum { LS_SAVE_CAPTURE = LS_N_FORMATS };

typedef void (*LsSaveFunc)(GtkWindow *parent, const char *path, int format, gpointer data);

/* It suggests `name` with the format's extension. */
void ls_ask_where_to_save(GtkWindow *parent, const char *name, int format, LsSaveFunc chosen, gpointer data);
