/* An explanation in words, as the text report, the web page and the window show it. All text is safe, and
 * still needs escaping for markup. */
#pragma once

#include "analysis/functions.h"
#include "snapshot/explained.h"

/* "dropped", "remove_guest", "guestbook.c:47", "the pointer was overwritten" */
typedef struct {
    const char *label;
    char *function, *place, *remark; /* each may be empty */
    const LsFrame *frame;            /* of `function` and `place`, or NULL */
    LsPrecision precision;           /* whoever shows the frame's line must heed it */
    gboolean is_caller;              /* of the row above */
} LsExplanationRow;

#define LS_NO_ROW G_MAXUINT

typedef struct {
    GArray *summary;  /* LsExplanationRow: the allocation first; empty if nothing was learned */
    guint answer;     /* the row of `summary` to look at first, or LS_NO_ROW */
    GPtrArray *notes; /* sentences: why there is no answer, or how far to trust it */
    GArray *history;  /* LsExplanationRow */
} LsExplanationText;

/* The frames are those of `functions`. An answer gets a row for at most `most_callers` of its callers. */
LsExplanationText *ls_explanation_text_new(const LsFunctions *functions, const LsProcess *process,
                                           const LsExplanation *explanation, guint most_callers);
void ls_explanation_text_free(LsExplanationText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsExplanationText, ls_explanation_text_free)

/* Sentences that say why there is no answer, and what to do; NULL if there is one. */
char *ls_explanation_describe_outcome(const LsExplanation *explanation);
