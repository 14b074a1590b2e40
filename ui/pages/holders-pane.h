/* Answers "Who holds this?" for a stack, a leak or one block, and asks the running program when it does not
 * know.
 *
 * Signals:
 *   "stack-activated" (guint stack)      the user chose a step of the chain */
#pragma once

#include "state.h"

#define LS_TYPE_HOLDERS_PANE (ls_holders_pane_get_type())
G_DECLARE_FINAL_TYPE(LsHoldersPane, ls_holders_pane, LS, HOLDERS_PANE, GtkStack)

void ls_holders_pane_set_up(LsHoldersPane *self, LsState *state);

/* `address` is that of one block from the stack, or 0 for all of them. */
void ls_holders_pane_show(LsHoldersPane *self, LsAnalysis *analysis, LsStackId stack, guint64 address);

/* The same for a leak of the last check, from that check's pointers. A pane shows either stacks or leaks. */
void ls_holders_pane_show_leak(LsHoldersPane *self, LsAnalysis *analysis, const LsLeak *leak,
                               guint64 address);

void ls_holders_pane_clear(LsHoldersPane *self);
