#include "analysis/timeline-bands.h"
#include "support/made-up.h"

#include <math.h>

static void add_point(LsProcess *process, LsTimelinePoint point)
{
    g_array_append_val(process->timeline, point);
}

static const LsBand *band_at(const GArray *bands, guint index)
{
    return &g_array_index(bands, LsBand, index);
}

static void test_stacks_of_one_site_share_a_band(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "server");
    LsStackId one = made_up_stack(snapshot, process, "main@m.c:1 > load@l.c:5");
    LsStackId two = made_up_stack(snapshot, process, "main@m.c:2 > load@l.c:5");
    LsStackId other = made_up_stack(snapshot, process, "main@m.c:3 > load@l.c:9");
    add_point(process, (LsTimelinePoint){1, 100, 100, {{60, other}}});
    add_point(process, (LsTimelinePoint){2, 1000, 1000, {{500, one}, {300, two}, {60, other}}});
    g_autoptr(LsFunctions) functions = ls_functions_new(snapshot->symbols, NULL);

    g_autoptr(GArray) bands = ls_bands_by_site(functions, process);
    g_assert_cmpuint(bands->len, ==, 3);
    g_assert_cmpuint(band_at(bands, 0)->site->line, ==, 5);
    g_assert_cmpuint(band_at(bands, 0)->bytes[0], ==, 0);
    g_assert_cmpuint(band_at(bands, 0)->bytes[1], ==, 800);
    g_assert_cmpuint(band_at(bands, 1)->site->line, ==, 9);
    g_assert_null(band_at(bands, 2)->site);
    g_assert_cmpuint(band_at(bands, 2)->bytes[0], ==, 40);
    g_assert_cmpuint(band_at(bands, 2)->bytes[1], ==, 140);
}

static void test_lesser_sites_count_among_the_others(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "server");
    for (guint i = 1; i <= 20; i++) {
        g_autofree char *stack = g_strdup_printf("main@m.c:%u", i);
        add_point(process, (LsTimelinePoint){i, i, i, {{i, made_up_stack(snapshot, process, stack)}}});
    }
    g_autoptr(LsFunctions) functions = ls_functions_new(snapshot->symbols, NULL);

    g_autoptr(GArray) bands = ls_bands_by_site(functions, process);
    g_assert_cmpuint(bands->len, ==, LS_MAX_SITE_BANDS + 1);
    g_assert_cmpuint(band_at(bands, 0)->site->line, ==, 20);
    g_assert_cmpuint(band_at(bands, LS_MAX_SITE_BANDS)->bytes[4], ==, 5);
    g_assert_cmpuint(band_at(bands, LS_MAX_SITE_BANDS)->bytes[19], ==, 0);
}

static void test_many_small_stacks_make_a_band(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "server");
    LsStackId large = made_up_stack(snapshot, process, "main@m.c:1");
    for (guint i = 0; i < 100; i++) {
        g_autofree char *stack = g_strdup_printf("main@m.c:%u > grow@t.c:7", i + 2);
        LsCohort cohort = {made_up_stack(snapshot, process, stack), i < 30 ? 0 : 1, {10, 1}};
        g_array_append_val(process->cohorts, cohort);
    }
    add_point(process, (LsTimelinePoint){1, 400, 400, {{50, large}}});
    add_point(process, (LsTimelinePoint){2, 1050, 1050, {{50, large}}});
    g_autoptr(LsFunctions) functions = ls_functions_new(snapshot->symbols, NULL);

    g_autoptr(GArray) bands = ls_bands_by_site(functions, process);
    g_assert_cmpstr(band_at(bands, 0)->site->function, ==, "grow");
    g_assert_cmpuint(band_at(bands, 0)->bytes[0], ==, 300);
    g_assert_cmpuint(band_at(bands, 0)->bytes[1], ==, 1000);
    g_assert_cmpuint(band_at(bands, 2)->bytes[0], ==, 50);
}

static void test_unmeasured_points_repeat(void)
{
    g_autoptr(LsProcess) process = ls_process_new();
    add_point(process, (LsTimelinePoint){1, .resident = {30, {10, 20}}});
    add_point(process, (LsTimelinePoint){2});
    add_point(process, (LsTimelinePoint){3, .resident = {10, {10, 0}}});
    g_autoptr(GArray) bands = ls_bands_by_resident_part(process);
    g_assert_cmpuint(band_at(bands, LS_RESIDENT_ALLOCATOR)->bytes[1], ==, 20);
    g_assert_cmpuint(band_at(bands, LS_RESIDENT_ALLOCATOR)->bytes[2], ==, 0);
}

static guint64 bytes_left_from(const LsProcess *process, double from, double to)
{
    LsAmount sum;
    g_autoptr(GArray) costs = ls_cohort_costs(process, from, to, &sum);
    g_assert_cmpuint(sum.blocks, ==, costs->len);
    return sum.bytes;
}

static void test_spans(void)
{
    g_autoptr(LsProcess) process = ls_process_new();
    for (guint32 point = 0; point <= 4; point++) {
        LsCohort cohort = {LS_FIRST_STACK, point, {1U << point, 1}};
        g_array_append_val(process->cohorts, cohort);
        if (point < 4)
            add_point(process, (LsTimelinePoint){10.0 * point});
    }
    g_assert_cmpuint(bytes_left_from(process, -INFINITY, INFINITY), ==, 31);
    g_assert_cmpuint(bytes_left_from(process, 10, 20), ==, 4);
    g_assert_cmpuint(bytes_left_from(process, 6, 24), ==, 4);
    g_assert_cmpuint(bytes_left_from(process, 0, 10), ==, 3);
    g_assert_cmpuint(bytes_left_from(process, 20, 30), ==, 24);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timeline-bands/one-band-for-a-site", test_stacks_of_one_site_share_a_band);
    g_test_add_func("/timeline-bands/lesser-sites", test_lesser_sites_count_among_the_others);
    g_test_add_func("/timeline-bands/many-small-stacks", test_many_small_stacks_make_a_band);
    g_test_add_func("/timeline-bands/unmeasured-points", test_unmeasured_points_repeat);
    g_test_add_func("/timeline-bands/spans", test_spans);
    return g_test_run();
}
