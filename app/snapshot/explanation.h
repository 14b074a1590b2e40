/* What became of one block from a leaking or growing stack: who held it, and where it was dropped. Immutable
 * once published. */
#pragma once

#include "heap/counters.h"

typedef enum {
    LS_EXPLAINED,
    LS_NOT_REPEATED,  /* no block from the stack was lost while it was watched */
    LS_STILL_HELD,    /* the last step of the history holds it */
    LS_OUT_OF_TIME,   /* following the block slowed the program for too long */
    LS_LOST_TRACK,    /* a block was lost, but not while it could be seen */
    LS_CANNOT_FOLLOW, /* `problem` says why */
    LS_N_EXPLANATION_OUTCOMES,
} LsExplanationOutcome;

typedef enum {
    LS_STEP_HELD, /* the holder got the pointer */
    LS_STEP_OVERWRITTEN,
    LS_STEP_HOLDER_FREED,
    LS_STEP_OUT_OF_SCOPE,
    LS_STEP_DISCARDED, /* the result of the function that `holder` names */
    LS_N_STEP_KINDS,
} LsStepKind;

typedef enum {
    LS_KEPT_UNKNOWN, /* in a temporary, or in memory of no known owner */
    LS_KEPT_IN_GLOBAL,
    LS_KEPT_IN_BLOCK,
    LS_KEPT_IN_LOCAL,
    LS_N_KEEPERS,
} LsKeeper;

/* How a local went out of scope. */
typedef enum {
    LS_LEFT_UNKNOWN,
    LS_LEFT_BY_RETURN, /* also by running off the function's end */
    LS_LEFT_BY_THROW,  /* the site is the throw, which may be in another function than the local */
    LS_LEFT_BLOCK,
    LS_LEFT_DESTRUCTOR, /* a function that exists to free the block ended without doing so */
    LS_N_LEAVINGS,
} LsLeaving;

/* What the line of a step's site says. */
typedef enum {
    LS_AT_LINE,
    LS_AFTER_LINE,  /* it happened after that line, and by the end of the function */
    LS_IN_FUNCTION, /* it happened somewhere in that function; the line must not be shown as the answer */
    LS_IN_CALL,     /* in what that line calls through a pointer, where a tail call may have left no frame */
    LS_N_PRECISIONS,
} LsPrecision;

typedef struct {
    LsStepKind kind;
    LsKeeper keeper;
    LsLeaving leaving;
    LsPrecision precision;
    char *holder;          /* a variable or member as the source spells it, or a function; NULL if unknown */
    char *owner;           /* of a local, its function; of a member, its block's type; or NULL */
    LsStackId owner_stack; /* of a member: where its block was allocated */
    LsStackId stack;
    guint32 site; /* a position in the stack's ls_stack_frames() */
} LsStep;

/* A reference to a counted object that no release matched. */
typedef struct {
    gint32 change;     /* of the count, by all unmatched changes from this stack */
    gboolean is_first; /* the one that the object was made with */
    LsStackId stack;
    guint32 site;
} LsReference;

#define LS_NO_STEP G_MAXUINT32

typedef struct {
    guint32 process_id; /* these two say which leak or growth it explains */
    LsStackId subject;
    LsExplanationOutcome outcome;
    char *problem; /* a sentence with the remedy, or NULL */

    GArray *stacks;  /* LsStackNode: a tree of its own for all stacks below, as they may be of another run */
    GArray *history; /* LsStep, in order. It may go on after the drop, with copies that nobody used. */
    guint32 drop;    /* a position in the history, or LS_NO_STEP */

    /* LsReference, the likeliest first. Their changes add up to more than `count` if it is not certain which
     * of them a release matched. */
    GArray *references;
    guint32 count;      /* the references that were left */
    guint32 n_balanced; /* pairs that were folded away */
} LsExplanation;

/* The arrays exist from the start, and `stacks` holds the two roots. */
LsExplanation *ls_explanation_new(guint32 process_id, LsStackId subject);
LsExplanation *ls_explanation_ref(LsExplanation *explanation);
void ls_explanation_unref(LsExplanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsExplanation, ls_explanation_unref)

/* Before it is published: takes back the drop and the references, and all steps since the last holder. */
void ls_explanation_withdraw(LsExplanation *explanation, LsExplanationOutcome outcome);

/* NULL if no drop was seen. */
static inline const LsStep *ls_explanation_drop(const LsExplanation *explanation)
{
    return explanation->drop == LS_NO_STEP ? NULL
                                           : &g_array_index(explanation->history, LsStep, explanation->drop);
}

/* Whether the references are the answer, and the drop only where the last pointer happened to go. */
static inline gboolean ls_explanation_leads_with_references(const LsExplanation *explanation)
{
    return explanation->references->len && (explanation->drop == LS_NO_STEP ||
                                            !g_array_index(explanation->references, LsReference, 0).is_first);
}
