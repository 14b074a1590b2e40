/* Shows the rules that would hide some leaks, and appends them to a suppression file. */
#pragma once

#include <gtk/gtk.h>

#define LS_TYPE_SUPPRESS_DIALOG (ls_suppress_dialog_get_type())
G_DECLARE_FINAL_TYPE(LsSuppressDialog, ls_suppress_dialog, LS, SUPPRESS_DIALOG, GtkDialog)

void ls_suppress_dialog_show(GtkWindow *parent, const char *rules);
