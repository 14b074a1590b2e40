#include "heap/timeline.h"

#include <math.h>

#define SHORTEST_INTERVAL 0.004
#define LONGEST_INTERVAL 1.0

/* While the process is young, points come at this share of its age. */
#define INTERVAL_PER_AGE (1.0 / 128)

struct LsTimeline {
    GArray *points; /* LsTimelinePoint */
    GArray *marks;  /* LsCheckMark */
};

LsTimeline *ls_timeline_new(void)
{
    LsTimeline *timeline = g_new(LsTimeline, 1);
    timeline->points = g_array_new(FALSE, FALSE, sizeof(LsTimelinePoint));
    timeline->marks = g_array_new(FALSE, FALSE, sizeof(LsCheckMark));
    return timeline;
}

void ls_timeline_free(LsTimeline *timeline)
{
    if (!timeline)
        return;
    g_array_unref(timeline->points);
    g_array_unref(timeline->marks);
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
static guint keep_peaks(LsTimelinePoint *points, guint first, guint end, guint n_kept, guint64 *peak)
{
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
            points[n_kept] = points[i];
            points[n_kept++].peak_bytes = *peak;
            *peak = 0;
        }
    }
    return n_kept;
}

/* Thins all but the newest points to an even spacing, which frees at least an eighth of the room. */
static void thin_points(GArray *array)
{
    const guint n_slots = LS_TIMELINE_MAX_POINTS * 3 / 8, n_old = array->len - LS_TIMELINE_MAX_POINTS / 8;
    LsTimelinePoint *points = (LsTimelinePoint *)array->data;
    double start = points[0].time, end = points[n_old].time;
    guint64 peak = 0;
    guint n_kept = 1;

    for (guint first = 1, next; first < n_old; first = next) {
        guint slot = slot_of(points[first].time, start, end, n_slots);
        for (next = first + 1; next < n_old && slot_of(points[next].time, start, end, n_slots) <= slot;)
            next++;
        n_kept = keep_peaks(points, first, next, n_kept, &peak);
    }
    points[n_old].peak_bytes = MAX(points[n_old].peak_bytes, peak);
    g_array_remove_range(array, n_kept, n_old - n_kept);
}

void ls_timeline_add(LsTimeline *timeline, const LsTimelinePoint *point)
{
    if (timeline->points->len == LS_TIMELINE_MAX_POINTS)
        thin_points(timeline->points);
    g_array_append_vals(timeline->points, point, 1);
}

GArray *ls_timeline_get_points(LsTimeline *timeline)
{
    return timeline->points;
}

double ls_timeline_interval(const LsTimeline *timeline)
{
    const GArray *points = timeline->points;
    if (points->len == 0)
        return SHORTEST_INTERVAL;
    double age = g_array_index(points, LsTimelinePoint, points->len - 1).time -
                 g_array_index(points, LsTimelinePoint, 0).time;
    return CLAMP(age * INTERVAL_PER_AGE, SHORTEST_INTERVAL, LONGEST_INTERVAL);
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

void ls_timeline_add_check(LsTimeline *timeline, const LsCheckMark *mark)
{
    if (timeline->marks->len == LS_TIMELINE_MAX_CHECK_MARKS)
        thin_marks(timeline->marks);
    g_array_append_vals(timeline->marks, mark, 1);
}

void ls_timeline_export(const LsTimeline *timeline, GArray *points, GArray *marks)
{
    g_array_append_vals(g_array_set_size(points, 0), timeline->points->data, timeline->points->len);
    g_array_append_vals(g_array_set_size(marks, 0), timeline->marks->data, timeline->marks->len);
}
