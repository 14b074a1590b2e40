#include "model/timeline-bands.h"

#include "model/call-path.h"

typedef struct {
    guint64 key; /* first, for the table that finds it */
    const LsFrame *site;
    double weight;
    guint band;
} Candidate;

static const LsTimelinePoint *point_at(const GArray *timeline, guint index)
{
    return &g_array_index(timeline, LsTimelinePoint, index);
}

static void clear_band(gpointer data)
{
    g_free(((LsBand *)data)->bytes);
}

static GArray *new_bands(guint n_bands, const GArray *timeline)
{
    GArray *bands = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(LsBand)), n_bands);
    g_array_set_clear_func(bands, clear_band);
    for (guint i = 0; i < n_bands; i++)
        g_array_index(bands, LsBand, i).bytes = g_new0(guint64, timeline->len);
    return bands;
}

static int compare_candidates(gconstpointer one, gconstpointer other)
{
    const Candidate *a = *(Candidate *const *)one, *b = *(Candidate *const *)other;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

/* Returns the candidates, heaviest first, and notes in `by_stack` which one each stack belongs to. */
static GPtrArray *weigh_sites(const LsFunctions *functions, const LsProcess *process, GHashTable *by_stack)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < process->timeline->len * LS_TIMELINE_TOP; i++) {
        const LsStackBytes *top = &point_at(process->timeline, i / LS_TIMELINE_TOP)->top[i % LS_TIMELINE_TOP];
        if (!top->bytes || top->stack < LS_FIRST_STACK)
            continue;
        Candidate *candidate = g_hash_table_lookup(by_stack, GUINT_TO_POINTER(top->stack));
        if (!candidate) {
            const LsFrame *site = ls_functions_site(functions, process->stacks, top->stack);
            Candidate fresh = {ls_function_key(functions, ls_functions_of(functions, site)) + site->line,
                               site};
            candidate = g_hash_table_lookup(by_key, &fresh.key);
            if (!candidate) {
                candidate = g_memdup2(&fresh, sizeof fresh);
                g_ptr_array_add(candidates, candidate);
                g_hash_table_add(by_key, candidate);
            }
            g_hash_table_insert(by_stack, GUINT_TO_POINTER(top->stack), candidate);
        }
        /* Squared, so that a brief peak outweighs a long trickle. */
        candidate->weight += (double)top->bytes * (double)top->bytes;
    }
    g_ptr_array_sort(candidates, compare_candidates);
    return candidates;
}

GArray *ls_bands_by_site(const LsFunctions *functions, const LsProcess *process)
{
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) candidates = weigh_sites(functions, process, by_stack);
    guint others = MIN(candidates->len, LS_MAX_SITE_BANDS);
    GArray *result = new_bands(others + 1, process->timeline);
    LsBand *bands = &g_array_index(result, LsBand, 0);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = candidates->pdata[i];
        candidate->band = MIN(i, others);
        if (i < others)
            bands[i] = (LsBand){candidate->site, candidate->key, bands[i].bytes};
    }

    for (guint i = 0; i < process->timeline->len; i++) {
        const LsTimelinePoint *point = point_at(process->timeline, i);
        guint64 left = point->live_bytes;
        for (guint j = 0; j < LS_TIMELINE_TOP; j++) {
            const Candidate *candidate = g_hash_table_lookup(by_stack, GUINT_TO_POINTER(point->top[j].stack));
            guint64 bytes = MIN(point->top[j].bytes, left);
            bands[candidate ? candidate->band : others].bytes[i] += bytes;
            left -= bytes;
        }
        bands[others].bytes[i] += left;
    }
    return result;
}

GArray *ls_bands_by_resident_part(const LsProcess *process)
{
    GArray *bands = new_bands(LS_N_RESIDENT_PARTS, process->timeline);
    for (guint part = 0; part < LS_N_RESIDENT_PARTS; part++) {
        LsBand *band = &g_array_index(bands, LsBand, part);
        band->key = part + 1;
        for (guint i = 0; i < process->timeline->len; i++) {
            const LsResident *resident = &point_at(process->timeline, i)->resident;
            band->bytes[i] = resident->rss_bytes || i == 0 ? resident->parts[part] : band->bytes[i - 1];
        }
    }
    return bands;
}

guint ls_timeline_nearest(const GArray *timeline, double time)
{
    guint later = 0, end = timeline->len;
    while (later < end) {
        guint middle = later + (end - later) / 2;
        if (point_at(timeline, middle)->time <= time)
            later = middle + 1;
        else
            end = middle;
    }
    if (later == 0 || (later < timeline->len &&
                       point_at(timeline, later)->time - time < time - point_at(timeline, later - 1)->time))
        return later;
    return later - 1;
}

GArray *ls_cohort_costs(const LsProcess *process, double from, double to, LsAmount *sum)
{
    guint first = ls_timeline_nearest(process->timeline, from);
    guint last = ls_timeline_nearest(process->timeline, to);
    /* At either end of the timeline, a span takes in what lies beyond. */
    guint32 lowest = first == 0 ? 0 : first + 1;
    guint32 highest = last + 1 >= process->timeline->len ? G_MAXUINT32 : last;

    GArray *costs = g_array_new(FALSE, FALSE, sizeof(LsStackCost));
    *sum = (LsAmount){0};
    for (guint i = 0; i < process->cohorts->len; i++) {
        const LsCohort *cohort = &g_array_index(process->cohorts, LsCohort, i);
        if (cohort->point < lowest || cohort->point > highest)
            continue;
        LsStackCost cost = {cohort->stack, cohort->stack, cohort->amount.bytes};
        g_array_append_val(costs, cost);
        sum->bytes += cohort->amount.bytes;
        sum->blocks += cohort->amount.blocks;
    }
    return costs;
}
