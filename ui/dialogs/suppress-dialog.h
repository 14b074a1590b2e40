/* Shows the rules that would hide some leaks, and adds them to a suppression file and to the run. */
#pragma once

#include "state.h"

#define LS_TYPE_SUPPRESS_DIALOG (ls_suppress_dialog_get_type())
G_DECLARE_FINAL_TYPE(LsSuppressDialog, ls_suppress_dialog, LS, SUPPRESS_DIALOG, GtkDialog)

void ls_suppress_dialog_show(GtkWindow *parent, LsState *state, const char *rules);
