#include "analysis/growth.h"

#include "analysis/findings.h"
#include "analysis/trend.h"

/* A program that frees everything before it ends may take this many checks to do so. */
enum { TEARDOWN_CHECKS = 4 };

/* A stack whose held bytes have changed. Most never do, and cost only their entry in `sums`. */
typedef struct {
    LsStackTotal start, now;
    LsTrend trend;
    LsGain gain; /* from `start` on */
    guint rises; /* checks since a mark that found it higher than ever */
    guint rests; /* checks since the last of those, before each of which the program had allocated */
    guint64 highest;
    GArray *held_by; /* LsHolder, or NULL */

    LsGain earlier;       /* at its largest in the last few checks */
    guint earlier_number; /* of that check, or 0 */
} Series;

struct LsGrowthTracker {
    guint n_checks;
    gboolean marked;
    double time;         /* of the last check */
    guint64 allocations; /* likewise */
    GArray *sums;        /* LsStackTotal, of the last check */
    GHashTable *series;  /* LsStackId -> Series */
    GPtrArray *growing;  /* Series, largest gain first */
};

static void free_series(gpointer data)
{
    Series *series = data;
    g_array_unref(series->gain.history);
    g_clear_pointer(&series->held_by, g_array_unref);
    g_clear_pointer(&series->earlier.history, g_array_unref);
    g_free(series);
}

LsGrowthTracker *ls_growth_tracker_new(void)
{
    LsGrowthTracker *tracker = g_new0(LsGrowthTracker, 1);
    tracker->sums = g_array_new(FALSE, FALSE, sizeof(LsStackTotal));
    tracker->series = g_hash_table_new_full(NULL, NULL, NULL, free_series);
    tracker->growing = g_ptr_array_new();
    return tracker;
}

void ls_growth_tracker_free(LsGrowthTracker *tracker)
{
    if (!tracker)
        return;
    g_array_unref(tracker->sums);
    g_hash_table_unref(tracker->series);
    g_ptr_array_unref(tracker->growing);
    g_free(tracker);
}

/* Of a run of equal values, only the ends are kept. A full history drops the point whose neighbours are
 * closest in time.
 */
static void add_point(GArray *history, double time, guint64 bytes)
{
    const LsGrowthPoint *points = (const LsGrowthPoint *)history->data;
    guint n = history->len;
    if (n >= 2 && points[n - 1].bytes == bytes && points[n - 2].bytes == bytes) {
        g_array_set_size(history, n - 1);
    } else if (n == LS_MAX_GROWTH_POINTS) {
        guint closest = 1;
        for (guint i = 2; i + 1 < n; i++)
            if (points[i + 1].time - points[i - 1].time < points[closest + 1].time - points[closest - 1].time)
                closest = i;
        g_array_remove_index(history, closest);
    }
    g_array_append_vals(history, &(LsGrowthPoint){time, bytes}, 1);
}

static guint64 gain_of(const Series *series)
{
    return series->now.bytes - MIN(series->start.bytes, series->now.bytes);
}

static void remember_listed(LsGrowthTracker *tracker)
{
    for (guint i = 0; i < tracker->growing->len; i++) {
        Series *series = g_ptr_array_index(tracker->growing, i);
        gboolean recent = tracker->n_checks - series->earlier_number < TEARDOWN_CHECKS;
        if (recent && gain_of(series) < series->earlier.amount.bytes)
            continue;
        g_clear_pointer(&series->earlier.history, g_array_unref);
        series->earlier = series->gain;
        series->earlier.history = g_array_copy(series->gain.history);
        series->earlier_number = tracker->n_checks;
    }
}

static void note_change(LsGrowthTracker *tracker, const LsStackTotal *before, const LsStackTotal *now)
{
    Series *series = g_hash_table_lookup(tracker->series, GUINT_TO_POINTER(now->stack));
    if (!series) {
        series = g_new0(Series, 1);
        series->start = *before;
        series->trend = ls_trend_begin(before->bytes);
        series->highest = before->bytes;
        series->gain.history = g_array_new(FALSE, FALSE, sizeof(LsGrowthPoint));
        add_point(series->gain.history, tracker->time, before->bytes);
        g_hash_table_insert(tracker->series, GUINT_TO_POINTER(now->stack), series);
    }
    series->now = *now;
}

/* Takes the entry for `stack` if it is the next one, and else gives an empty one. */
static LsStackTotal take_sum(const GArray *sums, guint *next, LsStackId stack)
{
    if (*next < sums->len && g_array_index(sums, LsStackTotal, *next).stack == stack)
        return g_array_index(sums, LsStackTotal, (*next)++);
    return (LsStackTotal){.stack = stack};
}

static LsStackId stack_at(const GArray *sums, guint index)
{
    return index < sums->len ? g_array_index(sums, LsStackTotal, index).stack : G_MAXUINT32;
}

static void note_changes(LsGrowthTracker *tracker, const GArray *sums)
{
    for (guint old = 0, next = 0; old < tracker->sums->len || next < sums->len;) {
        LsStackId stack = MIN(stack_at(tracker->sums, old), stack_at(sums, next));
        LsStackTotal before = take_sum(tracker->sums, &old, stack), now = take_sum(sums, &next, stack);
        if (before.bytes != now.bytes || before.blocks != now.blocks)
            note_change(tracker, &before, &now);
    }
}

static LsPace judge_pace(const LsGrowthTracker *tracker, const Series *series)
{
    if (!tracker->marked || series->rises >= LS_FEWEST_REPEATS)
        return LS_PACE_STEADY;
    return series->rests >= LS_FEWEST_REPEATS ? LS_PACE_ONCE : LS_PACE_UNKNOWN;
}

/* Returns whether it is growing. */
static gboolean advance(const LsGrowthTracker *tracker, Series *series, gboolean has_allocated)
{
    GArray *history = series->gain.history;
    if (!tracker->marked && !ls_trend_add(&series->trend, series->now.bytes)) {
        series->start = series->now;
        g_array_set_size(history, 0);
    }
    add_point(history, tracker->time, series->now.bytes);
    gboolean has_risen = series->now.bytes > series->highest;
    series->highest = MAX(series->highest, series->now.bytes);
    series->rises += has_risen;
    series->rests = has_risen ? 0 : series->rests + has_allocated;
    series->gain = (LsGain){
        .stack = series->now.stack,
        .amount = {gain_of(series), series->now.blocks - MIN(series->start.blocks, series->now.blocks)},
        .start = g_array_index(history, LsGrowthPoint, 0).time,
        .end = has_risen ? tracker->time : series->gain.end,
        .history = history,
        .pace = judge_pace(tracker, series),
    };
    return tracker->marked ? gain_of(series) > 0 : ls_trend_is_rising(&series->trend, tracker->n_checks);
}

static int compare_series(gconstpointer first, gconstpointer second)
{
    const Series *a = *(Series *const *)first, *b = *(Series *const *)second;
    return (gain_of(a) < gain_of(b)) - (gain_of(a) > gain_of(b))
               ?: (a->now.stack > b->now.stack) - (a->now.stack < b->now.stack);
}

void ls_growth_tracker_add_check(LsGrowthTracker *tracker, double time, guint64 allocations,
                                 const LsGraph *graph, const guint8 *verdicts)
{
    GArray *sums =
        ls_graph_sum_by_stack(graph, verdicts, 1u << LS_VERDICT_REACHABLE | 1u << LS_VERDICT_POSSIBLE);
    remember_listed(tracker);
    if (tracker->n_checks > 0)
        note_changes(tracker, sums);
    g_array_unref(tracker->sums);
    tracker->sums = sums;
    tracker->time = time;
    tracker->n_checks++;
    gboolean has_allocated = allocations != tracker->allocations;
    tracker->allocations = allocations;

    GHashTableIter iter;
    gpointer series;
    g_ptr_array_set_size(tracker->growing, 0);
    g_hash_table_iter_init(&iter, tracker->series);
    while (g_hash_table_iter_next(&iter, NULL, &series))
        if (advance(tracker, series, has_allocated))
            g_ptr_array_add(tracker->growing, series);
    g_ptr_array_sort(tracker->growing, compare_series);
    g_ptr_array_set_size(tracker->growing, (int)MIN(tracker->growing->len, LS_MAX_GROWING_STACKS));
}

void ls_growth_tracker_mark(LsGrowthTracker *tracker)
{
    tracker->marked = TRUE;
    g_ptr_array_set_size(tracker->growing, 0);
    g_hash_table_remove_all(tracker->series);
}

gboolean ls_growth_tracker_has_growth(const LsGrowthTracker *tracker)
{
    return tracker->growing->len > 0;
}

void ls_growth_tracker_attribute(LsGrowthTracker *tracker, const LsGainEvidence *evidence)
{
    g_autoptr(GPtrArray) gains = g_ptr_array_new();
    for (guint i = 0; i < tracker->growing->len; i++)
        g_ptr_array_add(gains, &((Series *)g_ptr_array_index(tracker->growing, i))->gain);
    ls_attribute_gains(gains, evidence);
}

/* NULL unless the check found the stack's blocks to be held from a root. */
static const GArray *find_holders(const LsCheck *check, LsStackId stack)
{
    const LsChain *chain = ls_check_find_chain(check, stack);
    return chain && g_array_index(chain->steps, LsHolder, 0).kind != LS_HOLDER_BLOCK ? chain->steps : NULL;
}

static GArray *copy_holders(const GArray *holders)
{
    GArray *copy = ls_holder_array_new();
    for (guint i = 0; holders && i < holders->len; i++) {
        LsHolder holder = ls_holder_copy(&g_array_index(holders, LsHolder, i));
        g_array_append_val(copy, holder);
    }
    return copy;
}

void ls_growth_tracker_keep_holders(LsGrowthTracker *tracker, const LsCheck *check)
{
    for (guint i = 0; i < tracker->growing->len; i++) {
        Series *series = g_ptr_array_index(tracker->growing, i);
        gboolean is_part = series->gain.owner && series->gain.owner != series->gain.stack;
        const GArray *holders = is_part ? NULL : find_holders(check, series->now.stack);
        if (holders) {
            g_clear_pointer(&series->held_by, g_array_unref);
            series->held_by = copy_holders(holders);
        }
    }
}

/* Whether it was growing until the program began its teardown, and was larger then. */
static gboolean grew_until_the_end(const LsGrowthTracker *tracker, const Series *series)
{
    if (!series->earlier_number)
        return FALSE;
    const GArray *history = series->earlier.history;
    guint64 then = g_array_index(history, LsGrowthPoint, history->len - 1).bytes;
    gboolean freed = series->now.bytes < then - series->earlier.amount.bytes / 2;
    return series->now.bytes < then &&
           tracker->n_checks - series->earlier_number <= (freed ? TEARDOWN_CHECKS : 1);
}

GArray *ls_growth_tracker_list(const LsGrowthTracker *tracker, const LsCheck *last)
{
    gboolean ending = last && ls_trigger_is_final(last->trigger);
    g_autoptr(GPtrArray) gains = g_ptr_array_new();
    for (guint i = 0; last && i < tracker->growing->len; i++) {
        Series *series = g_ptr_array_index(tracker->growing, i);
        if (!ending || !grew_until_the_end(tracker, series))
            g_ptr_array_add(gains, &series->gain);
    }
    GHashTableIter iter;
    gpointer series;
    for (g_hash_table_iter_init(&iter, tracker->series);
         ending && g_hash_table_iter_next(&iter, NULL, &series);) {
        if (grew_until_the_end(tracker, series))
            g_ptr_array_add(gains, &((Series *)series)->earlier);
    }

    GArray *findings = ls_list_findings(gains);
    for (guint i = 0; i < findings->len; i++) {
        LsGrowth *growth = &g_array_index(findings, LsGrowth, i);
        series = g_hash_table_lookup(tracker->series, GUINT_TO_POINTER(growth->stack));
        growth->held_by = copy_holders(((Series *)series)->held_by);
    }
    return findings;
}
