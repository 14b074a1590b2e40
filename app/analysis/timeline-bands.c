#include "analysis/timeline-bands.h"

#include "analysis/call-path.h"

/* A line of code that may get a band. */
typedef struct {
    guint64 key; /* first, for the table that finds it */
    const LsFrame *site;
    double weight;      /* its bytes squared and added up over time: so that a brief peak counts */
    double live_bytes;  /* now */
    double live_points; /* the sum of those bytes' ages, in points */
    guint band;
} Candidate;

typedef struct {
    const LsFunctions *functions;
    const LsProcess *process;
    GPtrArray *candidates;
    GHashTable *by_key;
    Candidate **by_frame;
} Ranking;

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

static guint64 *bytes_of(const GArray *bands, guint band)
{
    return g_array_index(bands, LsBand, band).bytes;
}

static int compare_candidates(gconstpointer one, gconstpointer other)
{
    const Candidate *a = *(Candidate *const *)one, *b = *(Candidate *const *)other;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static Candidate *candidate_of(Ranking *ranking, LsStackId stack)
{
    const LsFunctions *functions = ranking->functions;
    const LsFrame *site = ls_functions_site(functions, ranking->process->stacks, stack);
    Candidate **known = &ranking->by_frame[ls_functions_frame_index(functions, site)];
    if (*known)
        return *known;
    Candidate fresh = {ls_line_key(functions, site), site};
    *known = g_hash_table_lookup(ranking->by_key, &fresh.key);
    if (!*known) {
        *known = g_memdup2(&fresh, sizeof fresh);
        g_ptr_array_add(ranking->candidates, *known);
        g_hash_table_add(ranking->by_key, *known);
    }
    return *known;
}

const LsFrame *ls_share_site(const LsFunctions *functions, const LsProcess *process,
                             const LsStackBytes *share)
{
    if (!share->bytes)
        return NULL;
    LsStackId node = share->stack;
    const LsFrame *site = ls_functions_trim(functions, process->stacks, LS_TRIM_TO_SITE, &node);
    return node == share->stack ? site : NULL;
}

static const LsStackBytes *top_entry(const GArray *timeline, guint index)
{
    return &point_at(timeline, index / LS_TIMELINE_TOP)->top[index % LS_TIMELINE_TOP];
}

static void rank_candidates(Ranking *ranking)
{
    const GArray *timeline = ranking->process->timeline, *cohorts = ranking->process->cohorts;
    for (guint i = 0; i < timeline->len * LS_TIMELINE_TOP; i++) {
        const LsStackBytes *top = top_entry(timeline, i);
        if (ls_share_site(ranking->functions, ranking->process, top))
            candidate_of(ranking, top->stack)->weight += (double)top->bytes * (double)top->bytes;
    }
    for (guint i = 0; i < cohorts->len; i++) {
        const LsCohort *cohort = &g_array_index(cohorts, LsCohort, i);
        Candidate *candidate = candidate_of(ranking, cohort->stack);
        candidate->live_bytes += (double)cohort->amount.bytes;
        candidate->live_points +=
            (double)cohort->amount.bytes * (timeline->len - MIN(cohort->point, timeline->len));
        candidate->weight = MAX(candidate->weight, candidate->live_bytes * candidate->live_points);
    }
    g_ptr_array_sort(ranking->candidates, compare_candidates);
    for (guint i = 0; i < ranking->candidates->len; i++)
        ((Candidate *)ranking->candidates->pdata[i])->band = MIN(i, LS_MAX_SITE_BANDS);
}

/* A site's bytes at a point are the larger of two lower bounds: its recorded share, and its older blocks that
 * are still live. */
static void fill_bands(Ranking *ranking, GArray *bands)
{
    const GArray *timeline = ranking->process->timeline, *cohorts = ranking->process->cohorts;
    g_autoptr(GArray) allocated = new_bands(bands->len, timeline);
    for (guint i = 0; i < timeline->len * LS_TIMELINE_TOP; i++) {
        const LsStackBytes *top = top_entry(timeline, i);
        if (ls_share_site(ranking->functions, ranking->process, top))
            bytes_of(bands, candidate_of(ranking, top->stack)->band)[i / LS_TIMELINE_TOP] += top->bytes;
    }
    for (guint i = 0; i < cohorts->len; i++) {
        const LsCohort *cohort = &g_array_index(cohorts, LsCohort, i);
        if (cohort->point < timeline->len)
            bytes_of(allocated, candidate_of(ranking, cohort->stack)->band)[cohort->point] +=
                cohort->amount.bytes;
    }

    guint64 survivors[LS_MAX_SITE_BANDS] = {0};
    for (guint i = 0; i < timeline->len; i++) {
        guint64 left = point_at(timeline, i)->live_bytes;
        for (guint band = 0; band + 1 < bands->len; band++) {
            guint64 *bytes = &bytes_of(bands, band)[i];
            survivors[band] += bytes_of(allocated, band)[i];
            *bytes = MIN(MAX(*bytes, survivors[band]), left);
            left -= *bytes;
        }
        bytes_of(bands, bands->len - 1)[i] = left;
    }
}

GArray *ls_bands_by_site(const LsFunctions *functions, const LsProcess *process)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree Candidate **by_frame = g_new0(Candidate *, functions->symbols->frames->len);
    Ranking ranking = {functions, process, candidates, by_key, by_frame};
    rank_candidates(&ranking);

    GArray *bands = new_bands(MIN(candidates->len, LS_MAX_SITE_BANDS) + 1, process->timeline);
    for (guint i = 0; i + 1 < bands->len; i++) {
        const Candidate *candidate = candidates->pdata[i];
        g_array_index(bands, LsBand, i) = (LsBand){candidate->site, candidate->key, bytes_of(bands, i)};
    }
    fill_bands(&ranking, bands);
    return bands;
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
        ls_amount_add(sum, cohort->amount);
    }
    return costs;
}
