#include "analysis/diagnosis.h"
#include "support/made-up.h"

#include <signal.h>
#include <string.h>

#define MB G_GUINT64_CONSTANT(1000000)

typedef struct {
    LsSnapshot *snapshot;
    LsProcess *process;
    LsCheck *check;
    LsStackId parse, cache;
} Run;

static void start_run(Run *run, gconstpointer data)
{
    run->snapshot = made_up_snapshot();
    run->process = made_up_process(run->snapshot, "./server");
    run->check = made_up_check(run->process);
    run->check->totals[LS_VERDICT_REACHABLE] = (LsAmount){1000, 12};
    run->parse = made_up_stack(run->snapshot, run->process,
                               "main@m.c:1 > parse@http.c:118 > strdup@?:0@/usr/lib/libc.so.6");
    run->cache = made_up_stack(run->snapshot, run->process, "main@m.c:2 > remember@cache.c:40");
}

static void end_run(Run *run, gconstpointer data)
{
    ls_snapshot_unref(run->snapshot);
}

static LsDiagnosis *diagnose(const LsSnapshot *snapshot)
{
    g_autoptr(LsBlame) blame = ls_blame_new(snapshot->symbols, NULL);
    return ls_diagnose_snapshot(snapshot, blame);
}

static void assert_says(const Run *run, const char *key, LsStackId stack, const char *pattern)
{
    g_autoptr(LsDiagnosis) diagnosis = diagnose(run->snapshot);
    if (!g_pattern_match_simple(pattern, diagnosis->sentence))
        g_assert_cmpstr(diagnosis->sentence, ==, pattern);
    g_assert_cmpstr(ls_diagnosis_key(diagnosis->kind), ==, key);
    g_assert_cmpuint(diagnosis->stack, ==, stack);
}

static LsResident resident(guint64 live, guint64 allocator, guint64 mappings)
{
    return (LsResident){live + allocator + mappings + 2 * MB, {live, allocator, mappings, 2 * MB}};
}

static void add_growth(Run *run, guint64 bytes)
{
    LsGrowth growth = {run->cache, {bytes, 10}, 2000, .held_by = ls_holder_array_new()};
    g_array_append_vals(growth.held_by, &(LsHolder){LS_HOLDER_GLOBAL, g_strdup("table")}, 1);
    g_array_append_val(run->process->growth, growth);
}

static void test_small_clean_program(Run *run, gconstpointer data)
{
    add_growth(run, 4096);
    run->process->status.resident = resident(1000, MB, MB);
    assert_says(run, "no-leaks", 0, "No leaks: 12 blocks were examined, and all are reachable.");
    made_up_leak(run->process, LS_VERDICT_SUPPRESSED, run->parse, 10, 1);
    assert_says(run, "no-leaks", 0,
                "No leaks: 12 blocks were examined, with 10?bytes in 1 block suppressed.");
}

static void test_lost(Run *run, gconstpointer data)
{
    made_up_leak(run->process, LS_VERDICT_LOST, run->cache, 50, 1);
    assert_says(run, "lost", run->cache, "Memory was lost: 50?bytes in 1 block, from remember (cache.c:40).");

    made_up_leak(run->process, LS_VERDICT_LOST, run->parse, 40, 1);
    made_up_leak(run->process, LS_VERDICT_LOST,
                 made_up_stack(run->snapshot, run->process, "other@m.c:9 > parse@http.c:118"), 30, 1);
    assert_says(run, "lost", run->parse, "*120?bytes in 3 blocks, led by parse (http.c:118) with 70?bytes.");

    add_growth(run, 5 * MB);
    assert_says(run, "lost", run->parse, "*, but far more is held and growing: 5.0?MB, led by remember*");
    run->check->complete = FALSE;
    assert_says(run, "lost", run->parse, "Memory seems lost, though the check was incomplete*");
}

static void test_steady_growth_of_any_size(Run *run, gconstpointer data)
{
    add_growth(run, 400);
    LsGrowth *growth = &g_array_index(run->process->growth, LsGrowth, 0);
    growth->owners = 10;
    growth->type.name = g_strdup("GtkDialog");
    assert_says(run, "growing", run->cache,
                "*up 400?bytes *, led by 10 × GtkDialog allocated in remember (cache.c:40) and*");
    growth->pace = LS_PACE_ONCE;
    growth->gain.bytes = 5 * MB;
    assert_says(run, "no-leaks", 0, "No leaks*");
}

static void test_growth_that_went_flat(Run *run, gconstpointer data)
{
    add_growth(run, 5 * MB);
    LsProcessStatus *status = &run->process->status;
    for (int second = 0; second < 200; second++) {
        status->end_time = second;
        status->heap.live_bytes = MIN(second, 100) * 50000UL;
        g_array_append_vals(run->process->timeline, &(LsTimelinePoint){second, status->heap.live_bytes}, 1);
        assert_says(run, "growing", run->cache,
                    second < 130 ? "Memory is held and growing*"
                                 : "Memory grew by 5.0?MB and is now flat, led by*");
    }
}

static void test_largest_cause_speaks(Run *run, gconstpointer data)
{
    add_growth(run, 5 * MB);
    assert_says(run, "growing", run->cache,
                "Memory is held and growing: up 5.0?MB at 2.0?kB a second, led by remember (cache.c:40) and "
                "held by table.");

    made_up_bucket(run->process, run->parse, 5 * MB, 10)->peak_bytes = 80 * MB;
    run->process->status.resident = resident(5 * MB, 75 * MB, 0);
    assert_says(run, "allocator", run->parse,
                "Memory is kept by the allocator: 75.0?MB beside the 5.0?MB*parse*");

    run->process->status.resident = resident(5 * MB, 75 * MB, 200 * MB);
    assert_says(run, "outside-heap", 0,
                "Memory is outside the heap: 200.0?MB of the resident 282.0?MB*static*");
    g_array_append_vals(run->process->mapping_buckets,
                        &(LsBucket){.stack = run->cache, .live_bytes = 200 * MB}, 1);
    assert_says(run, "outside-heap", run->cache, "*own mappings, led by remember (cache.c:40).");
}

static void test_overhead_is_not_kept_memory(Run *run, gconstpointer data)
{
    made_up_bucket(run->process, run->parse, 80 * MB, 10000000);
    run->process->status.resident = resident(80 * MB, 240 * MB, 0);
    assert_says(run, "no-leaks", 0, "No leaks*");
}

static void test_winding_up(Run *run, gconstpointer data)
{
    LsProcessStatus *status = &run->process->status;
    status->start_time = 0;
    status->end_time = 10;
    status->heap.peak_bytes = 100 * MB;
    status->resident = resident(0, 100 * MB, 0);
    g_array_append_vals(run->process->timeline, &(LsTimelinePoint){8, .resident = resident(100 * MB, MB, 0)},
                        1);
    assert_says(run, "no-leaks", 0, "No leaks*");

    g_array_index(run->process->timeline, LsTimelinePoint, 0).resident = resident(100 * MB, MB, 300 * MB);
    g_array_append_vals(run->process->mapping_buckets, &(LsBucket){.stack = run->cache, .bytes = 300 * MB},
                        1);
    assert_says(run, "outside-heap", run->cache, "*300.0?MB*remember*");
}

static void test_doubt_never_reads_as_no_leaks(Run *run, gconstpointer data)
{
    made_up_leak(run->process, LS_VERDICT_POSSIBLE, run->parse, 10, 1);
    assert_says(run, "possible", run->parse, "Nothing is lost for certain, but possibly 10?bytes*parse*");

    run->check->trigger = LS_TRIGGER_SCHEDULE;
    run->process->status.state = LS_PROCESS_KILLED;
    run->process->status.status = SIGKILL;
    assert_says(run, "not-checked", 0, "Not checked at the end (killed by SIGKILL)*");
    run->check->complete = FALSE;
    assert_says(run, "incomplete", 0, "The check was incomplete*");

    g_ptr_array_set_size(run->process->checks, 0);
    assert_says(run, "not-checked", 0, "Not checked: the program’s end (killed by SIGKILL)*");
    run->process->status.state = LS_PROCESS_RUNNING;
    run->snapshot->finished = FALSE;
    assert_says(run, "not-checked", 0, "Not checked yet*");
    run->snapshot->leak_check = FALSE;
    assert_says(run, "not-checked", 0, "*turned off*");
    run->process->problem = g_strdup("It is linked statically.");
    assert_says(run, "not-recorded", 0, "Not recorded*");
}

static void test_several_processes(Run *run, gconstpointer data)
{
    made_up_process(run->snapshot, "./server")->status.state = LS_PROCESS_REPLACED;
    LsProcess *worker = made_up_process(run->snapshot, "/opt/worker --fast");
    made_up_check(worker)->totals[LS_VERDICT_REACHABLE].blocks = 8;
    assert_says(run, "no-leaks", 0, "No leaks: 2 processes were checked.");

    LsStackId stack = made_up_stack(run->snapshot, worker, "work@w.c:3");
    made_up_leak(worker, LS_VERDICT_LOST, stack, 10, 1);
    assert_says(run, "lost", stack, "worker (pid *) — Memory was lost*");
    worker->status.bystander = TRUE;
    assert_says(run, "no-leaks", 0, "No leaks: 12 blocks*");
}

static void test_other_profiles(Run *run, gconstpointer data)
{
    made_up_bucket(run->process, run->parse, 10, 1)->samples = 30;
    made_up_bucket(run->process, run->cache, 10, 1)->samples = 10;
    g_array_append_vals(run->process->accesses, (LsAccess[]){{.accesses = 1}, {.accesses = 9}}, 2);
    run->snapshot->profile = LS_PROFILE_ACCESS;
    assert_says(run, "accesses", run->cache, "The busiest blocks are from remember*90% of 10 accesses.");

    run->snapshot->profile = LS_PROFILE_TIME;
    g_ptr_array_set_size(run->process->checks, 0);
    assert_says(run, "samples", run->parse, "The busiest function is strdup, with 75% of 40 samples.");
}

static void test_hostile_name(Run *run, gconstpointer data)
{
    made_up_leak(run->process, LS_VERDICT_LOST,
                 made_up_stack(run->snapshot, run->process, MADE_UP_HOSTILE_NAME), 1, 1);
    g_autoptr(LsDiagnosis) diagnosis = diagnose(run->snapshot);
    g_assert_true(g_utf8_validate(diagnosis->sentence, -1, NULL));
    g_assert_null(strpbrk(diagnosis->sentence, "\n\033"));
}

static void add(const char *path, void (*test)(Run *, gconstpointer))
{
    g_test_add(path, Run, NULL, start_run, test, end_run);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/diagnosis/small-clean-program", test_small_clean_program);
    add("/diagnosis/lost", test_lost);
    add("/diagnosis/steady-growth-of-any-size", test_steady_growth_of_any_size);
    add("/diagnosis/growth-that-went-flat", test_growth_that_went_flat);
    add("/diagnosis/largest-cause-speaks", test_largest_cause_speaks);
    add("/diagnosis/overhead-is-not-kept-memory", test_overhead_is_not_kept_memory);
    add("/diagnosis/winding-up", test_winding_up);
    add("/diagnosis/doubt-never-reads-as-no-leaks", test_doubt_never_reads_as_no_leaks);
    add("/diagnosis/several-processes", test_several_processes);
    add("/diagnosis/other-profiles", test_other_profiles);
    add("/diagnosis/hostile-name", test_hostile_name);
    return g_test_run();
}
