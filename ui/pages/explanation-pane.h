/* Where a block from one stack was dropped, and who held it before. It is a tab of a GtkStack, which exists
 * only while there is an explanation, and comes to the front with each new one. */
#pragma once

#include "state.h"
#include "widgets/source-pane.h"

G_DECLARE_FINAL_TYPE(LsExplanationPane, ls_explanation_pane, LS, EXPLANATION_PANE, GtkBox)

/* `source` shows the selected row. `button` asks for an explanation, and is hidden once there is an answer.
 */
void ls_explanation_pane_set_up(LsExplanationPane *self, LsState *state, LsSourcePane *source,
                                GtkWidget *button);

/* The stack of a leak or a growth in the state's process, or LS_STACK_ROOT for none. */
void ls_explanation_pane_set_subject(LsExplanationPane *self, LsStackId subject);
