/* Answers "who holds this?" for a leak, or for one of its blocks.
 *
 * Signals:
 *   "stack-activated" (guint stack)      as that of LsChainView */
#pragma once

#include "state.h"

#define LS_TYPE_LEAK_HOLDERS (ls_leak_holders_get_type())
G_DECLARE_FINAL_TYPE(LsLeakHolders, ls_leak_holders, LS, LEAK_HOLDERS, GtkBox)

void ls_leak_holders_set_state(LsLeakHolders *self, LsState *state);

/* `leak` is of the subject's last check. */
void ls_leak_holders_show_leak(LsLeakHolders *self, LsSubject *subject, const LsLeak *leak);

/* Needs the state to have a session. */
void ls_leak_holders_show_block(LsLeakHolders *self, guint64 address);

void ls_leak_holders_clear(LsLeakHolders *self);
