/* Asks for a program, its arguments, folder and environment, and the profile to record. */
#pragma once

#include "launch.h"

#include <gtk/gtk.h>

#define LS_TYPE_RUN_DIALOG (ls_run_dialog_get_type())
G_DECLARE_FINAL_TYPE(LsRunDialog, ls_run_dialog, LS, RUN_DIALOG, GtkDialog)

typedef void (*LsLaunchFunc)(GtkWindow *parent, LsLaunch *launch);

/* Starts from `initial`, and with a file dialog if its command is empty. Calls back only with a program that
 * can be watched. */
void ls_run_dialog_show(GtkWindow *parent, LsLaunch *initial, LsLaunchFunc chosen);
