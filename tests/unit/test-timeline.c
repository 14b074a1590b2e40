#include "snapshot/snapshot.h"

#define WEEK (7 * 24 * 3600.0)

static const LsTimelinePoint *point_at(const LsProcess *process, guint index)
{
    return &g_array_index(process->timeline, LsTimelinePoint, index);
}

/* One bucket holds all of it. */
static void add(LsTimeline *timeline, LsTimelinePoint point)
{
    g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(LsBucket));
    g_array_append_vals(buckets, &(LsBucket){LS_FIRST_STACK, .live_bytes = point.live_bytes}, 1);
    ls_timeline_add(timeline, &point, buckets);
}

static LsProcess *export(const LsTimeline *timeline)
{
    LsProcess *process = ls_process_new();
    g_autoptr(GPtrArray) stack_bytes = ls_timeline_export(timeline, process->timeline);
    g_assert_cmpuint(stack_bytes->len, ==, process->timeline->len);
    for (guint i = 0; i < stack_bytes->len; i++) {
        const GArray *held = stack_bytes->pdata[i];
        g_assert_cmpuint(held->len ? g_array_index(held, LsStackBytes, 0).bytes : 0, ==,
                         point_at(process, i)->live_bytes);
    }
    return process;
}

static void test_week_keeps_its_peaks(void)
{
    g_autoptr(LsTimeline) timeline = ls_timeline_new();
    LsTimelinePoint point = {0};
    for (guint i = 0; point.time < WEEK; i++) {
        point.time += ls_timeline_interval(timeline);
        point.live_bytes = i == 5000 ? 7777 : i % 100;
        point.peak_bytes = i == 90000 ? 9999 : point.live_bytes;
        point.resident.rss_bytes = i == 5010 ? 8888 : 100;
        add(timeline, point);
    }

    g_autoptr(LsProcess) process = export(timeline);
    g_assert_cmpuint(process->timeline->len, <=, LS_TIMELINE_MAX_POINTS);
    g_assert_cmpfloat(point_at(process, 0)->time, <, 0.01);
    g_assert_cmpfloat(point_at(process, process->timeline->len - 1)->time, ==, point.time);
    guint64 live = 0, peak = 0, resident = 0;
    for (guint i = 1; i < process->timeline->len; i++) {
        double gap = point_at(process, i)->time - point_at(process, i - 1)->time;
        g_assert_cmpfloat(gap, >, 0);
        g_assert_cmpfloat(gap, <, WEEK / 100);
        live = MAX(live, point_at(process, i)->live_bytes);
        peak = MAX(peak, point_at(process, i)->peak_bytes);
        resident = MAX(resident, point_at(process, i)->resident.rss_bytes);
    }
    g_assert_cmpuint(live, ==, 7777);
    g_assert_cmpuint(peak, ==, 9999);
    g_assert_cmpuint(resident, ==, 8888);
}

static void test_points_at_one_instant(void)
{
    g_autoptr(LsTimeline) timeline = ls_timeline_new();
    for (guint i = 0; i < 5000; i++)
        add(timeline, (LsTimelinePoint){.time = 1});
    g_autoptr(LsProcess) process = export(timeline);
    g_assert_cmpuint(process->timeline->len, <=, LS_TIMELINE_MAX_POINTS);
}

static void test_check_marks(void)
{
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(LsCheckMark));
    for (guint i = 0; i < 100000; i++)
        ls_check_marks_add(marks, (LsCheckMark){.time = i, .lost_bytes = i == 777 ? 5 : 0});

    g_assert_cmpuint(marks->len, <=, LS_TIMELINE_MAX_CHECK_MARKS);
    g_assert_cmpfloat(g_array_index(marks, LsCheckMark, marks->len - LS_KEPT_CHECKS).time, ==,
                      100000 - LS_KEPT_CHECKS);
    guint64 lost = 0;
    for (guint i = 0; i < marks->len; i++)
        lost += g_array_index(marks, LsCheckMark, i).lost_bytes;
    g_assert_cmpuint(lost, ==, 5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timeline/week-keeps-its-peaks", test_week_keeps_its_peaks);
    g_test_add_func("/timeline/points-at-one-instant", test_points_at_one_instant);
    g_test_add_func("/timeline/check-marks", test_check_marks);
    return g_test_run();
}
