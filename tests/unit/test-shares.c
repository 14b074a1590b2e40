#include "analysis/shares.h"
#include "analysis/timeline-bands.h"
#include "support/made-up.h"

typedef struct {
    LsSnapshot *snapshot;
    LsProcess *process;
    LsTimeline *timeline;
    LsFunctions *functions;
} Run;

static void set_up(Run *run, gconstpointer unused)
{
    run->snapshot = made_up_snapshot();
    run->process = made_up_process(run->snapshot, "server");
    run->timeline = ls_timeline_new();
}

static void tear_down(Run *run, gconstpointer unused)
{
    g_clear_pointer(&run->functions, ls_functions_unref);
    ls_timeline_free(run->timeline);
    ls_snapshot_unref(run->snapshot);
}

static void name_all(Run *run, const char *const *skip)
{
    g_autoptr(LsSymbols) symbols = ls_symbols_copy(run->snapshot->symbols);
    g_clear_pointer(&run->functions, ls_functions_unref);
    run->functions = ls_functions_new(symbols, skip);
}

/* Each from a caller of its own. */
static void allocate(Run *run, const char *inner_frames, guint n_stacks, guint64 bytes_each)
{
    for (guint i = 1; i <= n_stacks; i++) {
        g_autofree char *stack = g_strdup_printf("main@m.c:%u > %s", i, inner_frames);
        made_up_bucket(run->process, made_up_stack(run->snapshot, run->process, stack), bytes_each, 1);
    }
}

static void free_all(Run *run)
{
    for (guint i = 0; i < run->process->buckets->len; i++)
        g_array_index(run->process->buckets, LsBucket, i).live_bytes = 0;
    run->process->status.heap.live_bytes = 0;
}

static void add_point(Run *run, double time)
{
    LsTimelinePoint point = {time, run->process->status.heap.live_bytes};
    ls_timeline_add(run->timeline, &point, run->process->buckets);
}

static void fill_shares(Run *run)
{
    g_autoptr(GPtrArray) stack_bytes = ls_timeline_export(run->timeline, run->process->timeline);
    name_all(run, NULL);
    ls_shares_fill(run->functions, stack_bytes, run->process);
}

static void assert_shares(const Run *run, guint point, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < LS_TIMELINE_TOP; i++) {
        const LsStackBytes *share = &g_array_index(run->process->timeline, LsTimelinePoint, point).top[i];
        const LsFrame *site = ls_share_site(run->functions, run->process, share);
        if (site)
            g_string_append_printf(text, "%s:%u=%u ", site->function, site->line, (guint)share->bytes);
    }
    g_assert_cmpstr(g_strchomp(text->str), ==, expected);
}

static void test_stacks_add_up_past_wrappers(Run *run, gconstpointer unused)
{
    allocate(run, "load@l.c:5", 1, 900);
    allocate(run, "grow@t.c:7 > g_malloc@?:0@/usr/lib/libglib-2.0.so", 300, 10);
    allocate(run, "grow@t.c:7 > g_realloc@?:0@/usr/lib/libglib-2.0.so", 100, 10);
    allocate(run, "grow@t.c:8 > g_malloc@?:0@/usr/lib/libglib-2.0.so", 50, 10);
    add_point(run, 1);
    g_array_index(run->process->buckets, LsBucket, 1).live_bytes = 0;
    add_point(run, 2);
    fill_shares(run);
    assert_shares(run, 0, "grow:7=4000 load:5=900 grow:8=500");
    assert_shares(run, 1, "grow:7=3990 load:5=900 grow:8=500");
}

static void test_only_the_largest_are_kept(Run *run, gconstpointer unused)
{
    for (guint i = 0; i < 11; i++) {
        g_autofree char *frame = g_strdup_printf("f@f.c:%u", i * 4 % 11 + 1);
        allocate(run, frame, i * 4 % 11 + 1, 1);
    }
    add_point(run, 1);
    fill_shares(run);
    assert_shares(run, 0, "f:11=11 f:10=10 f:9=9 f:8=8 f:7=7 f:6=6 f:5=5 f:4=4");
}

static void test_points_before_their_names(Run *run, gconstpointer unused)
{
    allocate(run, "first@f.c:1", 20, 10);
    add_point(run, 1);
    allocate(run, "second@s.c:2", 30, 10);
    add_point(run, 2);
    free_all(run);
    add_point(run, 3);
    fill_shares(run);
    assert_shares(run, 0, "first:1=200");
    assert_shares(run, 1, "second:2=300 first:1=200");
    assert_shares(run, 2, "");
}

static void test_skipped_functions(Run *run, gconstpointer unused)
{
    allocate(run, "fetch@f.c:1 > take@t.c:9", 2, 100);
    allocate(run, "store@s.c:2 > take@t.c:9", 3, 100);
    allocate(run, "other@o.c:3", 1, 50);
    add_point(run, 1);
    fill_shares(run);
    assert_shares(run, 0, "take:9=500 other:3=50");

    /* The share must not go to the one caller whose stack stands for it. */
    name_all(run, (const char *[]){"take", NULL});
    assert_shares(run, 0, "other:3=50");
}

static void test_many_sites_are_sampled(Run *run, gconstpointer unused)
{
    LsStackId small = made_up_stack(run->snapshot, run->process, "small@s.c:1");
    for (guint i = 0; i < 100000; i++)
        made_up_bucket(run->process, small, 1, 1);
    allocate(run, "large@l.c:2", 1, 500);
    add_point(run, 0);
    fill_shares(run);
    assert_shares(run, 0, "small:1=100000 large:2=500");
}

static void test_sampling_keeps_out_of_step(Run *run, gconstpointer unused)
{
    LsStackId stacks[] = {made_up_stack(run->snapshot, run->process, "even@e.c:1"),
                          made_up_stack(run->snapshot, run->process, "odd@o.c:2")};
    const guint n_sites = 63 * LS_TIMELINE_STACKS;
    for (guint i = 0; i < n_sites; i++)
        made_up_bucket(run->process, stacks[i % 2], 1, 1);
    add_point(run, 0);
    fill_shares(run);
    const LsStackBytes *top = g_array_index(run->process->timeline, LsTimelinePoint, 0).top;
    g_assert_cmpuint(top[0].bytes + top[1].bytes, ==, n_sites);
    g_assert_cmpuint(top[0].bytes, <, n_sites * 55 / 100);
}

static void add_test(const char *path, void (*test)(Run *, gconstpointer))
{
    g_test_add(path, Run, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_test("/shares/past-wrappers", test_stacks_add_up_past_wrappers);
    add_test("/shares/largest", test_only_the_largest_are_kept);
    add_test("/shares/before-names", test_points_before_their_names);
    add_test("/shares/skipped", test_skipped_functions);
    add_test("/shares/many-sites", test_many_sites_are_sampled);
    add_test("/shares/out-of-step", test_sampling_keeps_out_of_step);
    return g_test_run();
}
