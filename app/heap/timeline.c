#include "heap/timeline.h"

#include <math.h>

#define SHORTEST_INTERVAL 0.004
#define LONGEST_INTERVAL 1.0

/* While the process is young, points come at this share of its age. */
#define INTERVAL_PER_AGE (1.0 / 128)

/* Reading a bucket takes about 4 ns, and points may take less than a hundredth of the time. */
#define INTERVAL_PER_BUCKET 0.6e-6

struct LsTimeline {
    GArray *points;         /* LsTimelinePoint */
    GPtrArray *stack_bytes; /* for each point; equal neighbours share one array */
    guint n_buckets;
};

LsTimeline *ls_timeline_new(void)
{
    LsTimeline *timeline = g_new0(LsTimeline, 1);
    timeline->points = g_array_new(FALSE, FALSE, sizeof(LsTimelinePoint));
    timeline->stack_bytes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return timeline;
}

void ls_timeline_free(LsTimeline *timeline)
{
    g_array_unref(timeline->points);
    g_ptr_array_unref(timeline->stack_bytes);
    g_free(timeline);
}

/* Cuts the time from `start` to `end` into at most `n_slots` slots, and gives the one that holds `time`.
 * Their width is a power of two, so that their bounds stay put as `end` moves on; else gaps would creep open.
 */
static guint slot_of(double time, double start, double end, guint n_slots)
{
    int exponent;
    frexp((end - start) / n_slots, &exponent);
    return (guint)CLAMP(ldexp(time - start, -exponent), 0, n_slots - 1);
}

/* Of the points from `first` up to `end`, the one with the most live bytes and the one with the largest
 * resident set survive, each as it was measured. The others pass their peaks on through `peak`. */
static guint keep_peaks(LsTimeline *timeline, guint first, guint end, guint n_kept, guint64 *peak)
{
    LsTimelinePoint *points = (LsTimelinePoint *)timeline->points->data;
    gpointer *stack_bytes = timeline->stack_bytes->pdata;
    guint most_live = first, most_resident = first;
    for (guint i = first; i < end; i++) {
        if (points[i].live_bytes >= points[most_live].live_bytes)
            most_live = i;
        if (points[i].resident.rss_bytes >= points[most_resident].resident.rss_bytes)
            most_resident = i;
    }
    for (guint i = first; i < end; i++) {
        *peak = MAX(*peak, points[i].peak_bytes);
        if (i == most_live || i == most_resident) {
            gpointer dropped = stack_bytes[n_kept];
            stack_bytes[n_kept] = stack_bytes[i];
            stack_bytes[i] = dropped;
            points[n_kept] = points[i];
            points[n_kept++].peak_bytes = *peak;
            *peak = 0;
        }
    }
    return n_kept;
}

/* Thins all but the newest points to an even spacing, which frees at least an eighth of the room. */
static void thin_points(LsTimeline *timeline)
{
    GArray *array = timeline->points;
    const guint n_slots = LS_TIMELINE_MAX_POINTS * 3 / 8, n_old = array->len - LS_TIMELINE_MAX_POINTS / 8;
    LsTimelinePoint *points = (LsTimelinePoint *)array->data;
    double start = points[0].time, end = points[n_old].time;
    guint64 peak = 0;
    guint n_kept = 1;

    for (guint first = 1, next; first < n_old; first = next) {
        guint slot = slot_of(points[first].time, start, end, n_slots);
        for (next = first + 1; next < n_old && slot_of(points[next].time, start, end, n_slots) <= slot;)
            next++;
        n_kept = keep_peaks(timeline, first, next, n_kept, &peak);
    }
    points[n_old].peak_bytes = MAX(points[n_old].peak_bytes, peak);
    g_array_remove_range(array, n_kept, n_old - n_kept);
    g_ptr_array_remove_range(timeline->stack_bytes, n_kept, n_old - n_kept);
}

/* Lists the buckets that hold at least `step` bytes. The others' bytes are cut into steps, and each step goes
 * to the bucket that holds one of its bytes. That byte varies, as buckets may follow a pattern. Returns how
 * many it found, or one more than fits. */
static guint list_stack_bytes(const GArray *buckets, guint64 step, LsStackBytes found[LS_TIMELINE_STACKS + 1])
{
    guint count = 0, last_sampled = 0;
    guint64 small_bytes = 0, n_steps = 0, sampled_byte = step / 2;
    for (guint i = 0; i < buckets->len && count <= LS_TIMELINE_STACKS; i++) {
        const LsBucket *bucket = &g_array_index(buckets, LsBucket, i);
        if (bucket->live_bytes >= step) {
            found[count++] = (LsStackBytes){bucket->live_bytes, bucket->stack};
            continue;
        }
        for (small_bytes += bucket->live_bytes; sampled_byte < small_bytes && count <= LS_TIMELINE_STACKS;) {
            found[last_sampled = count++] = (LsStackBytes){step, bucket->stack};
            n_steps++;
            sampled_byte = n_steps * step + (n_steps * 0x9e3779b97f4a7c15 >> 16) % step;
        }
    }
    if (n_steps * step > small_bytes)
        found[last_sampled].bytes -= n_steps * step - small_bytes;
    return count;
}

static gboolean are_equal(const GArray *kept, const LsStackBytes *found, guint count)
{
    for (guint i = 0; i < count && kept->len == count; i++) {
        const LsStackBytes *old = &g_array_index(kept, LsStackBytes, i);
        if (old->bytes != found[i].bytes || old->stack != found[i].stack)
            return FALSE;
    }
    return kept->len == count;
}

void ls_timeline_add(LsTimeline *timeline, const LsTimelinePoint *point, const GArray *buckets)
{
    if (timeline->points->len == LS_TIMELINE_MAX_POINTS)
        thin_points(timeline);
    LsStackBytes found[LS_TIMELINE_STACKS + 1];
    guint count = list_stack_bytes(buckets, 1, found);
    if (count > LS_TIMELINE_STACKS)
        count = list_stack_bytes(buckets, point->live_bytes / LS_TIMELINE_STACKS + 1, found);

    GPtrArray *all = timeline->stack_bytes;
    if (all->len && are_equal(all->pdata[all->len - 1], found, count))
        g_ptr_array_add(all, g_array_ref(all->pdata[all->len - 1]));
    else
        g_ptr_array_add(all, g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *found), found, count));
    g_array_append_vals(timeline->points, point, 1);
    timeline->n_buckets = buckets->len;
}

GPtrArray *ls_timeline_export(const LsTimeline *timeline, GArray *points)
{
    g_array_append_vals(points, timeline->points->data, timeline->points->len);
    return g_ptr_array_copy(timeline->stack_bytes, (GCopyFunc)(void (*)(void))g_array_ref, NULL);
}

double ls_timeline_interval(const LsTimeline *timeline)
{
    const GArray *points = timeline->points;
    if (points->len == 0)
        return SHORTEST_INTERVAL;
    double age = g_array_index(points, LsTimelinePoint, points->len - 1).time -
                 g_array_index(points, LsTimelinePoint, 0).time;
    return fmax(CLAMP(age * INTERVAL_PER_AGE, SHORTEST_INTERVAL, LONGEST_INTERVAL),
                timeline->n_buckets * INTERVAL_PER_BUCKET);
}

/* Of the older checks that lie close together, the one that found the most survives. */
static void thin_marks(GArray *array)
{
    const guint n_slots = LS_TIMELINE_MAX_CHECK_MARKS / 2, n_old = array->len - LS_KEPT_CHECKS;
    LsCheckMark *marks = (LsCheckMark *)array->data;
    double start = marks[0].time, end = marks[n_old].time;
    guint n_kept = 1;

    for (guint i = 1; i < n_old; i++) {
        LsCheckMark *kept = &marks[n_kept - 1];
        if (slot_of(marks[i].time, start, end, n_slots) > slot_of(kept->time, start, end, n_slots))
            marks[n_kept++] = marks[i];
        else if (marks[i].lost_bytes > kept->lost_bytes)
            *kept = marks[i];
    }
    g_array_remove_range(array, n_kept, n_old - n_kept);
}

void ls_check_marks_add(GArray *marks, LsCheckMark mark)
{
    if (marks->len == LS_TIMELINE_MAX_CHECK_MARKS)
        thin_marks(marks);
    g_array_append_val(marks, mark);
}
