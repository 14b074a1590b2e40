/* One row of the leak tree in detail. It steps through the row's stacks, with the source, the blocks and the
 * holders of each. */
#pragma once

#include "pages/leaks/leak-rows.h"
#include "state.h"

G_DECLARE_FINAL_TYPE(LsLeakDetails, ls_leak_details, LS, LEAK_DETAILS, GtkBox)

void ls_leak_details_set_state(LsLeakDetails *self, LsState *state);

/* `item` is no group, may be NULL, and must live until the next call. If it has the stack that is shown, that
 * one stays. */
void ls_leak_details_show(LsLeakDetails *self, const LsLeakItem *item);

void ls_leak_details_open_editor(LsLeakDetails *self);

/* A leak's menu, and the actions that it expects under the prefix "leak". */
GMenuModel *ls_leak_details_get_menu(LsLeakDetails *self);
GActionGroup *ls_leak_details_get_actions(LsLeakDetails *self);
