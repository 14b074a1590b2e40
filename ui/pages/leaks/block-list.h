/* A leak's blocks, and the first bytes of the selected one while the program lives.
 *
 * Signals:
 *   "holders-wanted" (guint64 address) */
#pragma once

#include "state.h"

#define LS_TYPE_BLOCK_LIST (ls_block_list_get_type())
G_DECLARE_FINAL_TYPE(LsBlockList, ls_block_list, LS, BLOCK_LIST, GtkBox)

void ls_block_list_set_state(LsBlockList *self, LsState *state);

/* A block that was selected stays so, if the leak has it. */
void ls_block_list_show(LsBlockList *self, const LsLeak *leak);
void ls_block_list_clear(LsBlockList *self);
