#include "snapshot/explanation.h"

#include "base/shared.h"

static void clear_step(gpointer data)
{
    LsStep *step = data;
    g_free(step->holder);
    g_free(step->owner);
}

LsExplanation *ls_explanation_new(guint32 process_id, LsStackId subject)
{
    LsExplanation *explanation = g_atomic_rc_box_new(LsExplanation);
    *explanation = (LsExplanation){
        process_id,
        subject,
        LS_NOT_REPEATED,
        .stacks = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(LsStackNode)), LS_FIRST_STACK),
        .history = g_array_new(FALSE, TRUE, sizeof(LsStep)),
        .drop = LS_NO_STEP,
        .references = g_array_new(FALSE, TRUE, sizeof(LsReference)),
    };
    g_array_set_clear_func(explanation->history, clear_step);
    return explanation;
}

static void clear_explanation(gpointer data)
{
    LsExplanation *explanation = data;
    g_free(explanation->problem);
    g_array_unref(explanation->stacks);
    g_array_unref(explanation->history);
    g_array_unref(explanation->references);
}

LS_DEFINE_REF_AND_UNREF(LsExplanation, ls_explanation, clear_explanation)

void ls_explanation_withdraw(LsExplanation *explanation, LsExplanationOutcome outcome)
{
    GArray *history = explanation->history;
    while (history->len && g_array_index(history, LsStep, history->len - 1).kind != LS_STEP_HELD)
        g_array_set_size(history, history->len - 1);
    g_array_set_size(explanation->references, 0);
    explanation->count = explanation->n_balanced = 0;
    explanation->drop = LS_NO_STEP;
    explanation->outcome = outcome == LS_STILL_HELD && !history->len ? LS_NOT_REPEATED : outcome;
}
