/* A sortable list or tree that is filled off the main thread, and only as far as it is open. It keeps the
 * selection, the open rows and the scroll position from one source to the next, until the state's "reset". As
 * long as the user has chosen no row, the first is selected.
 *
 * Signals:
 *   "selected" (void)      another row is selected, or the selected one has new data
 *   "activated" (void)     the selected row was double-clicked, or Enter was pressed on it */
#pragma once

#include "state.h"
#include "widgets/empty-state.h"
#include "widgets/row-listing.h"

#define LS_TYPE_ROW_TABLE (ls_row_table_get_type())
G_DECLARE_FINAL_TYPE(LsRowTable, ls_row_table, LS, ROW_TABLE, GtkStack)

/* `kind` must be static. `name` is for screen readers. */
void ls_row_table_set_up(LsRowTable *self, LsState *state, const LsTableKind *kind, const char *name);

/* Takes `data`, which the table's kind reads. */
void ls_row_table_show(LsRowTable *self, gpointer data);

/* Drops the rows, and shows the empty state. */
void ls_row_table_clear(LsRowTable *self);

/* What is shown in place of a source without rows. */
LsEmptyState *ls_row_table_get_empty_state(LsRowTable *self);

/* For menus and drags; its model is a row store. */
GtkTreeView *ls_row_table_get_view(LsRowTable *self);

/* NULL if there is none. It is good until the next "selected". */
const LsRow *ls_row_table_get_selected(LsRowTable *self);

/* Selects a row at the top by its key, and scrolls to it. */
void ls_row_table_choose(LsRowTable *self, guint64 key);

/* Goes back to selecting the first row, from the next source on. */
void ls_row_table_forget_choice(LsRowTable *self);
