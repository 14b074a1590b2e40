/* What every analysis page shows beside its selection: the source, the stack, and who holds the blocks. It
 * empties itself on the state's "reset". */
#pragma once

#include "analysis/call-path.h"
#include "pages/cost-tree.h"
#include "state.h"
#include "widgets/row-listing.h"

G_DECLARE_FINAL_TYPE(LsDetails, ls_details, LS, DETAILS, GtkPaned)

typedef enum {
    LS_DETAILS_STACK_FIRST,
    LS_DETAILS_GROWTH, /* the holders first, and an explanation on request */
    LS_DETAILS_NO_HOLDERS,
} LsDetailsTabs;

void ls_details_set_up(LsDetails *self, LsState *state);

void ls_details_set_side_by_side(LsDetails *self, gboolean side_by_side);
void ls_details_set_tabs(LsDetails *self, LsDetailsTabs tabs);

/* `address` is that of one block from the stack, or 0. */
void ls_details_show_stack(LsDetails *self, LsAnalysis *analysis, LsStackId stack, guint64 address);

/* Shows the costliest stack on a path, which it takes, and the cost of each line. `id` tells the selection
 * from others: while it stays the same, so does the frame that the user is looking at. */
void ls_details_show_call(LsDetails *self, LsCostTree *costs, LsCallPath *path, guint64 id);

/* The same for a row of a call table, or for NULL. */
void ls_details_show_row(LsDetails *self, const LsRow *row);

void ls_details_clear(LsDetails *self);

void ls_details_open_editor(LsDetails *self);
