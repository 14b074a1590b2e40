/* Carries out "Find Where It Was Lost" for one stack: in the running process, or in further runs. The answer
 * arrives in the state's snapshots. It belongs to the main thread. */
#pragma once

#include "application.h"
#include "state.h"
#include "widgets/terminal-pane.h"

typedef struct LsExplainer LsExplainer;

/* `stack` is of the state's process. `changed(owner)` tells of each change in what the getters return. */
LsExplainer *ls_explainer_new(LsState *state, LsStackId stack, void (*changed)(gpointer owner),
                              gpointer owner);

/* Cancels it. The owner hears no more. */
void ls_explainer_free(LsExplainer *explainer);

/* One of these starts it. */
void ls_explainer_wait(LsExplainer *explainer);
void ls_explainer_rerun(LsExplainer *explainer, LsApplication *application, LsLaunch *launch,
                        LsTerminalPane *terminal);

/* Ends it with what is known. A program that it started is stopped. */
void ls_explainer_cancel(LsExplainer *explainer);

/* What is going on, for the user; NULL once it has ended. */
char *ls_explainer_describe(const LsExplainer *explainer);

gboolean ls_explainer_is_busy(const LsExplainer *explainer);
gboolean ls_explainer_has_rerun(const LsExplainer *explainer);
