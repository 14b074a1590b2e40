/* The preferences. Each change takes effect at once. */
#pragma once

#include <gtk/gtk.h>

#define LS_TYPE_PREFERENCES_DIALOG (ls_preferences_dialog_get_type())
G_DECLARE_FINAL_TYPE(LsPreferencesDialog, ls_preferences_dialog, LS, PREFERENCES_DIALOG, GtkDialog)

void ls_preferences_dialog_show(GtkWindow *parent);

void ls_preferences_ask_for_source_folder(GtkWindow *parent);
