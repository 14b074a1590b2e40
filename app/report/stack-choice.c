#include "report/stack-choice.h"

#include "analysis/stack-sums.h"

typedef struct {
    float share;
    LsStackId stack;
} Candidate;

static float share_of(guint64 part, guint64 whole)
{
    return (float)part / (float)MAX(whole, 1);
}

static Candidate weigh(const LsStackSum *sum, const LsProcessStatus *status, guint64 accesses)
{
    const float shares[] = {
        share_of(sum->bucket.allocations, status->heap.allocations + status->samples),
        share_of(sum->bucket.bytes, status->heap.bytes),
        share_of(sum->bucket.live_bytes, status->heap.live_bytes),
        share_of(sum->bucket.peak_bytes, status->heap.peak_bytes),
        share_of(sum->has_access ? sum->access.accesses : 0, accesses),
    };
    Candidate candidate = {0, sum->bucket.stack};
    for (gsize i = 0; i < G_N_ELEMENTS(shares); i++)
        candidate.share = MAX(candidate.share, shares[i]);
    return candidate;
}

static gint largest_first(gconstpointer one, gconstpointer other)
{
    const Candidate *a = one, *b = other;
    return (a->share < b->share) - (a->share > b->share);
}

guint8 *ls_choose_stacks(const LsProcess *process, LsMeasure measure)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    guint64 accesses = 0;
    for (guint i = 0; i < process->accesses->len; i++)
        accesses += g_array_index(process->accesses, LsAccess, i).accesses;
    for (g_auto(LsStackWalk) walk = ls_stack_walk(process, measure); ls_stack_walk_next(&walk);) {
        Candidate candidate = weigh(&walk.sum, &process->status, accesses);
        g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, largest_first);

    guint8 *chosen = g_new0(guint8, process->stacks->len);
    for (guint i = 0, n_frames = 0; i < candidates->len && n_frames < LS_MOST_LISTED_FRAMES; i++) {
        LsStackId stack = g_array_index(candidates, Candidate, i).stack;
        chosen[stack] = TRUE;
        for (; stack >= LS_FIRST_STACK; stack = g_array_index(process->stacks, LsStackNode, stack).parent)
            n_frames++;
    }
    return chosen;
}
