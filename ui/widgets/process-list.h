/* The run's processes. Selecting one shows it in the window, and a running one can be stopped or detached. */
#pragma once

#include "state.h"

G_DECLARE_FINAL_TYPE(LsProcessList, ls_process_list, LS, PROCESS_LIST, GtkBox)

void ls_process_list_set_state(LsProcessList *self, LsState *state);
