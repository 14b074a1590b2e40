/* Follows the variable that has the pointer in one frame, and records how it loses it. Optimised code lets go
 * of a value after its last use, but the variable counts as its holder for as long as the source says. */
#pragma once

#include "explain/copies.h"
#include "explain/lines.h"

typedef struct {
    LsPursuit *pursuit;
    GArray *frames; /* the frame and its callers */
    LsCopy copy;    /* in the variable, if there is one */
    LsVariableState state;
    gboolean is_optimised, is_in_epilogue;
    gboolean is_kept_at_exit; /* the frame still had the pointer when it left the variable's scope */

    GArray *trail;        /* LsTrailPoint */
    LsEffect last;        /* the instruction that ran last */
    guint64 sp;           /* before that */
    guint n_in_scope;     /* the length of the trail when it last was in the variable's scope */
    guint64 last_held;    /* the last pc at which the variable had the pointer */
    guint32 earlier_drop; /* by which the variable came to be the last holder, if that was in its function */
} LsScope;

/* The frame is the first of `frames`. `is_new` says that it has only just got the pointer. */
void ls_scope_begin(LsScope *scope, LsPursuit *pursuit, GArray *frames, gboolean is_in_call, gboolean is_new);
void ls_scope_clear(LsScope *scope);

/* For an instruction that is about to run, or with an address of 0 for code that runs unseen. */
void ls_scope_add_point(LsScope *scope, LsEffect effect);
const LsTrailPoint *ls_scope_last_point(const LsScope *scope);

/* Before the frame runs `next`. Returns FALSE if the variable has lost the pointer, which is then the drop.
 * `thrown` is the exception that the frame is dealing with, or NULL. */
gboolean ls_scope_observe(LsScope *scope, const LsUnwoundFrame *frame, const LsEffect *next,
                          const LsStep *thrown);

/* Whether a call with those registers is likely to reach the copy's slot. */
gboolean ls_scope_lends_slot(const LsScope *scope, const guint64 registers[LS_N_DWARF_REGISTERS]);

/* These record the drop, if there is a variable. The last does so only if optimised code has let go. */
void ls_scope_end_with_frame(LsScope *scope);
void ls_scope_end_abruptly(LsScope *scope, const LsStep *thrown);
void ls_scope_abandon(LsScope *scope);

/* Records as the drop that nobody keeps the result of a call at `pc` in the first frame, or that of the
 * function which is inlined that deep there. */
void ls_drop_as_result(LsPursuit *pursuit, const GArray *frames, guint64 pc, guint inline_depth);
