/* Records the steps of a pursuit, with their stacks and sites. */
#pragma once

#include "explain/pursuit-private.h"

/* Of what a thread has just done, or is about to do in the helper, with the tail calls that `frames` lack. */
LsStackId ls_history_add_stack(LsPursuit *pursuit, const GArray *frames);

/* A stack of the process's own tree. */
LsStackId ls_history_import_stack(LsPursuit *pursuit, LsStackId stack);

/* Gives the step the stack from the frame at `depth` outwards, with `pc` for that frame's own unless it is 0;
 * and for a site the function that is inlined that deep there. */
void ls_step_place(LsPursuit *pursuit, LsStep *step, const GArray *frames, guint depth, guint64 pc,
                   guint inline_depth);

/* Gives the step a stack as from ls_history_add_stack(), and for a site the code that is responsible. */
void ls_step_blame(LsPursuit *pursuit, LsStep *step, const GArray *frames);

/* The function at the step's site, which lasts as the probe's symbols do; or NULL. */
const char *ls_step_find_function(LsPursuit *pursuit, const LsStep *step);

/* A result counts as discarded, or as lost in code without names, only until something else happens to it. */
static inline gboolean ls_step_is_tentative(const LsStep *step)
{
    return step->kind == LS_STEP_DISCARDED || (step->kind == LS_STEP_OUT_OF_SCOPE && !step->holder);
}

LsStep ls_step_copy(const LsStep *step);
void ls_step_clear(LsStep *step);

/* These take the step's strings. A holder cancels the drop. */
void ls_history_add(LsPursuit *pursuit, LsStep step);
void ls_history_add_holder(LsPursuit *pursuit, LsStep step);
void ls_history_add_drop(LsPursuit *pursuit, LsStep step);

/* Takes back the last step, if it is the drop. */
void ls_history_undo_drop(LsPursuit *pursuit);
