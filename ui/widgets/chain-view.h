/* A chain of holders, a step on each row: the root first, the block itself last.
 *
 * Signals:
 *   "stack-activated" (guint stack)      the user chose a step that is no root */
#pragma once

#include "analysis.h"

#include <gtk/gtk.h>

#define LS_TYPE_CHAIN_VIEW (ls_chain_view_get_type())
G_DECLARE_FINAL_TYPE(LsChainView, ls_chain_view, LS, CHAIN_VIEW, GtkListBox)

/* Keeps neither argument. Showing the same steps again leaves the focus where it is. */
void ls_chain_view_show(LsChainView *self, const LsAnalysis *analysis, const LsChain *chain);

void ls_chain_view_clear(LsChainView *self);
