/* One stack, innermost frame first, with runs of library frames folded. */
#pragma once

#include "widgets/source-pane.h"

G_DECLARE_FINAL_TYPE(LsStackPane, ls_stack_pane, LS, STACK_PANE, GtkBox)

/* From now on `source` shows the selected frame, and activating a frame opens the editor. */
void ls_stack_pane_link(LsStackPane *self, LsSourcePane *source);

/* Shows a stack of the analysis's process and selects its site. Showing the same stack again, from a later
 * snapshot, keeps the user's selection; call ls_stack_pane_clear() on the state's "reset". */
void ls_stack_pane_show(LsStackPane *self, LsAnalysis *analysis, LsStackId stack);

/* `index` counts in the frames of ls_analysis_frames(). */
void ls_stack_pane_select(LsStackPane *self, guint index);

void ls_stack_pane_clear(LsStackPane *self);
