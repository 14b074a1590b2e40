/* Above every page: the diagnosis, the shown process with its live figures, and what is under way. */
#pragma once

#include "state.h"

G_DECLARE_FINAL_TYPE(LsSummaryBar, ls_summary_bar, LS, SUMMARY_BAR, GtkBox)

void ls_summary_bar_set_state(LsSummaryBar *self, LsState *state);

/* What the user is waiting for, in a static string; or NULL. */
void ls_summary_bar_set_activity(LsSummaryBar *self, const char *text);

void ls_summary_bar_show_processes(LsSummaryBar *self);
