#include "report/stack-choice.h"

#include "analysis/outcome.h"
#include "analysis/stack-sums.h"

/* A frame takes about 200 bytes. */
enum {
    FRAMES_BESIDE_LEAKS = 20000, /* in the whole run */
    FRAMES_OF_PROFILE = 500000,  /* in each process, since the stacks are all that a profile has to tell */
};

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

static gboolean is_about_leaks(const LsSnapshot *snapshot)
{
    return snapshot->leak_check && snapshot->profile == LS_PROFILE_MEMORY;
}

guint ls_count_listed_frames(const LsSnapshot *snapshot)
{
    if (!is_about_leaks(snapshot))
        return FRAMES_OF_PROFILE;
    guint n_sharing = 0;
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = snapshot->processes->pdata[i];
        n_sharing += !process->status.bystander && process->buckets->len;
    }
    return MAX(FRAMES_BESIDE_LEAKS / MAX(n_sharing, 1), 1);
}

gboolean ls_has_listed_stacks(const LsSnapshot *snapshot, const LsProcess *process)
{
    return !is_about_leaks(snapshot) || !ls_process_is_system_tool(snapshot, process);
}

guint8 *ls_choose_stacks(const LsProcess *process, LsMeasure measure, guint most_frames)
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
    for (guint i = 0, n_frames = 0; i < candidates->len && n_frames < most_frames; i++) {
        LsStackId stack = g_array_index(candidates, Candidate, i).stack;
        chosen[stack] = TRUE;
        for (; stack >= LS_FIRST_STACK; stack = g_array_index(process->stacks, LsStackNode, stack).parent)
            n_frames++;
    }
    return chosen;
}
