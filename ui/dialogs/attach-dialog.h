/* Lists the user's processes by size, for one to be attached to. */
#pragma once

#include <gtk/gtk.h>

#define LS_TYPE_ATTACH_DIALOG (ls_attach_dialog_get_type())
G_DECLARE_FINAL_TYPE(LsAttachDialog, ls_attach_dialog, LS, ATTACH_DIALOG, GtkDialog)

typedef void (*LsProcessChosen)(GtkWindow *parent, int pid);

void ls_attach_dialog_show(GtkWindow *parent, LsProcessChosen chosen);
