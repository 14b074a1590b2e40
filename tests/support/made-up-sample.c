#include "support/made-up.h"

#include <signal.h>

#define LIBC "@?@/usr/lib/x86_64-linux-gnu/libc.so.6"
#define GLIB "@?@/usr/lib/x86_64-linux-gnu/libglib-2.0.so.0"
#define START "__libc_start_main" LIBC " > ?" LIBC " > "
#define SERVE START "main@/opt/demo/main.c:41 > serve@/opt/demo/server.c:120 > "
#define PARSE "parse_header@/opt/demo/http.c:118 > g_strndup" GLIB " > g_malloc" GLIB
#define WALK "parse_value@/opt/demo/json.c:60 > parse_array@/opt/demo/json.c:31 > "

enum {
    REQUEST,
    UPGRADE,
    CONFIG,
    OPTION,
    INTERIOR,
    FONTS,
    ENTRY,
    TABLE,
    JSON,
    SCRATCH,
    FILE_BUFFER,
    DEEP,
    N_BUCKETS
};
enum { N_POINTS = 60 };

static const struct {
    const char *stack;
    guint64 bytes;
    guint32 blocks;
} buckets[N_BUCKETS] = {
    [REQUEST] = {SERVE "handle_request@/opt/demo/server.c:77 > " PARSE, 1000000, 2500},
    [UPGRADE] = {SERVE "handle_upgrade@/opt/demo/server.c:95 > " PARSE, 100000, 250},
    [CONFIG] = {START "main@/opt/demo/main.c:30 > load_config@/opt/demo/config.c:52", 6000, 1},
    [OPTION] = {START "main@/opt/demo/main.c:30 > load_config@/opt/demo/config.c:58 > "
                      "+add_option@/opt/demo/config.c:21 > strdup" LIBC,
                90000, 300},
    [INTERIOR] = {START "main@/opt/demo/main.c:33 > ring_new@/opt/demo/ring.c:14", 4096, 1},
    [FONTS] = {START "main@/opt/demo/main.c:35 > FcInit@?@/usr/lib/x86_64-linux-gnu/libfontconfig.so.1", 2560,
               4},
    [ENTRY] = {SERVE "handle_request@/opt/demo/server.c:81 > cache_insert@/opt/demo/cache.c:44 > "
                     "+entry_new@/opt/demo/cache.c:19",
               12000000, 60000},
    [TABLE] = {START "main@/opt/demo/main.c:37 > cache_new@/opt/demo/cache.c:28", 524288, 1},
    [JSON] = {SERVE WALK WALK WALK "parse_value@/opt/demo/json.c:66", 2400000, 20000},
    [SCRATCH] = {SERVE "handle_request@/opt/demo/server.c:84 > format_reply@/opt/demo/http.c:203", 0, 0},
    [FILE_BUFFER] = {START "main@/opt/demo/main.c:28 > fopen" LIBC " > ?" LIBC, 472, 1},
    [DEEP] = {"... > " WALK "?@?@/opt/demo/plugin.so", 64000, 8},
};

static LsBucket *bucket_at(LsProcess *process, guint bucket)
{
    return &g_array_index(process->buckets, LsBucket, bucket);
}

static LsStackId stack_of(LsProcess *process, guint bucket)
{
    return bucket_at(process, bucket)->stack;
}

static void add_buckets(LsSnapshot *snapshot, LsProcess *process)
{
    LsThread worker = {4010, "worker"};
    g_array_append_val(process->threads, worker);
    process->status.threads_total = process->status.threads_live = 2;
    for (guint i = 0; i < N_BUCKETS; i++)
        made_up_bucket(process, made_up_stack(snapshot, process, buckets[i].stack), buckets[i].bytes,
                       buckets[i].blocks);
    made_up_bucket(process, stack_of(process, JSON), 600000, 5000)->thread = 1;

    LsBucket *scratch = bucket_at(process, SCRATCH);
    scratch->allocations = scratch->temporaries = 150000;
    scratch->bytes = 614400000;
    scratch->peak_bytes = 3000000;
    LsHeapTotals *heap = &process->status.heap;
    heap->allocations += scratch->allocations;
    heap->frees = scratch->allocations;
    heap->bytes += scratch->bytes;
    heap->peak_bytes += scratch->peak_bytes;
    heap->peak_time = N_POINTS - 0.5;
    process->size_classes[13].allocated.bytes += scratch->bytes;
    process->size_classes[13].allocated.blocks += scratch->allocations;

    LsBucket arena = {.stack = made_up_stack(snapshot, process, SERVE "arena_grow@/opt/demo/arena.c:25"),
                      .call = LS_CALL_MMAP,
                      .allocations = 2,
                      .bytes = 2097152,
                      .live_bytes = 2097152,
                      .live_blocks = 2};
    g_array_append_val(process->mapping_buckets, arena);
    process->stack_table_bytes = process->stacks->len * sizeof(LsStackNode);
}

static void add_timeline(LsProcess *process)
{
    static const guint largest[] = {ENTRY, JSON, REQUEST, TABLE, UPGRADE};
    const LsHeapTotals *heap = &process->status.heap;
    for (guint i = 1; i <= N_POINTS; i++) {
        LsTimelinePoint point = {.time = i, .live_bytes = heap->live_bytes * i / N_POINTS};
        point.peak_bytes = point.live_bytes + (i % 12 ? 0 : heap->peak_bytes - heap->live_bytes);
        for (guint j = 0; j < G_N_ELEMENTS(largest); j++) {
            guint bucket = largest[j];
            point.top[j] = (LsStackBytes){buckets[bucket].bytes * i / N_POINTS, stack_of(process, bucket)};
            LsCohort cohort = {stack_of(process, bucket),
                               i - 1,
                               {buckets[bucket].bytes / N_POINTS, MAX(buckets[bucket].blocks / N_POINTS, 1)}};
            g_array_append_val(process->cohorts, cohort);
        }
        point.resident = (LsResident){0, {point.live_bytes, 30000UL * i, 2097152, 3400000, 180000, 260000}};
        for (guint part = 0; part < LS_N_RESIDENT_PARTS; part++)
            point.resident.rss_bytes += point.resident.parts[part];
        g_array_append_val(process->timeline, point);
        process->status.resident = point.resident;
    }
}

static void add_map(LsProcess *process)
{
    static const guint pattern[] = {ENTRY, ENTRY, JSON, ENTRY, REQUEST, ENTRY, ENTRY};
    guint64 address = 0x555500000000;
    for (guint i = 0; i < 600; i++) {
        guint bucket = pattern[i % G_N_ELEMENTS(pattern)];
        LsMapRun run = {address, 32768, 32768 - i * 37 % 9000, 0, 130, stack_of(process, bucket)};
        run.lost_bytes = bucket == REQUEST ? 12000 : 0;
        g_array_append_val(process->map, run);
        address = i == 450 ? 0x7f0000000000 : address + run.length + (i % 11 ? 0 : 50000);
    }
}

static GArray *cache_holders(LsProcess *process)
{
    LsHolder steps[] = {
        {LS_HOLDER_GLOBAL, g_strdup("cache"), LS_STACK_ROOT, 1},
        {LS_HOLDER_BLOCK, NULL, stack_of(process, TABLE), 1},
        {LS_HOLDER_BLOCK, NULL, stack_of(process, ENTRY), 12},
    };
    return g_array_append_vals(ls_holder_array_new(), steps, G_N_ELEMENTS(steps));
}

static void add_holders(LsProcess *process, LsCheck *check)
{
    LsHolder ring[] = {{LS_HOLDER_BLOCK, NULL, stack_of(process, CONFIG), 1},
                       {LS_HOLDER_BLOCK, NULL, stack_of(process, OPTION), 3}};
    LsChain chains[] = {
        {stack_of(process, ENTRY), FALSE, cache_holders(process)},
        {stack_of(process, CONFIG), TRUE,
         g_array_append_vals(ls_holder_array_new(), ring, G_N_ELEMENTS(ring))},
    };
    g_array_append_vals(check->chains, chains, G_N_ELEMENTS(chains));

    LsRetained retained[] = {
        {LS_NO_PARENT, {LS_HOLDER_GLOBAL, g_strdup("cache"), 0, 1}, {0, 0}, {12524288, 60001}},
        {0, {LS_HOLDER_BLOCK, NULL, stack_of(process, TABLE), 1}, {524288, 1}, {12524288, 60001}},
        {1, {LS_HOLDER_BLOCK, NULL, stack_of(process, ENTRY), 60000}, {12000000, 60000}, {12000000, 60000}},
        {LS_NO_PARENT,
         {LS_HOLDER_STACK, g_strdup("stack of thread 4001, in serve"), 0, 1},
         {0, 0},
         {3000000, 25000}},
        {3, {LS_HOLDER_BLOCK, NULL, stack_of(process, JSON), 25000}, {3000000, 25000}, {3000000, 25000}},
    };
    g_array_append_vals(check->retained, retained, G_N_ELEMENTS(retained));
}

static void add_types(LsProcess *process, LsCheck *check, guint64 third)
{
    const LsTypeTotal types[] = {
        {stack_of(process, ENTRY),
         g_strdup("struct entry"),
         {4000000 * third, 20000 * third},
         {4000000, 20000}},
        {stack_of(process, REQUEST), NULL, {400000 + 200000 * third, 1000 + 500 * third}, {600000, 1500}},
        {stack_of(process, CONFIG), g_strdup("Config<int>"), {6000, 1}, {6000, 1}},
    };
    g_array_append_vals(check->types, types, G_N_ELEMENTS(types));
    check->types_base = third > 1;
}

static void add_checks(LsProcess *process)
{
    LsGrowth growth = {stack_of(process, ENTRY),
                       {8000000, 40000},
                       200000,
                       g_array_new(FALSE, FALSE, sizeof(LsGrowthPoint)),
                       cache_holders(process),
                       {g_strdup("struct entry")},
                       15000,
                       LS_PACE_STEADY,
                       60,
                       ls_growth_part_array_new()};
    const LsGrowthPart parts[] = {{stack_of(process, ENTRY), g_strdup("struct entry"), {5000000, 15000}},
                                  {stack_of(process, JSON), NULL, {3000000, 25000}}};
    g_array_append_vals(growth.parts, parts, G_N_ELEMENTS(parts));
    for (guint64 third = 1; third <= 3; third++) {
        LsCheck *check = made_up_check(process);
        check->time = 20.0 * (double)third;
        check->trigger = third < 3 ? LS_TRIGGER_USER : LS_TRIGGER_EXIT;
        LsLeak *leak = made_up_leak(process, LS_VERDICT_LOST, stack_of(process, REQUEST),
                                    400000 + 200000 * third, 1000 + 500 * third);
        leak->fresh = third > 1 ? (LsAmount){200000, 500} : (LsAmount){0, 0};
        made_up_leak(process, LS_VERDICT_LOST, stack_of(process, UPGRADE), 100000, 250);
        made_up_leak(process, LS_VERDICT_LOST, stack_of(process, CONFIG), 6000, 1)->indirect =
            (LsAmount){90000, 300};
        made_up_leak(process, LS_VERDICT_INDIRECT, stack_of(process, OPTION), 90000, 300);
        made_up_leak(process, LS_VERDICT_POSSIBLE, stack_of(process, INTERIOR), 4096, 1);
        made_up_leak(process, LS_VERDICT_SUPPRESSED, stack_of(process, FONTS), 2560, 4)->suppression =
            g_strdup("fontconfig-configuration");
        LsCheckMark mark = {check->time, process->status.lost_bytes};
        g_array_append_val(process->check_marks, mark);
        LsGrowthPoint point = {check->time, 4000000 * third};
        g_array_append_val(growth.history, point);
        add_types(process, check, third);
        if (third == 3)
            add_holders(process, check);
    }
    g_array_append_val(process->growth, growth);
}

static void add_accesses(LsProcess *process)
{
    process->instrumented = TRUE;
    for (guint i = 0; i < process->buckets->len; i++) {
        const LsBucket *bucket = bucket_at(process, i);
        LsAccess access = {bucket->bytes * 3,
                           bucket->allocations,
                           bucket->bytes,
                           0,
                           0.5,
                           12.0 * (double)bucket->allocations,
                           58};
        if (i == ENTRY)
            access.accesses = bucket->allocations;
        if (i == TABLE) {
            access.accesses = 0;
            access.untouched_blocks = access.blocks;
        }
        g_array_append_val(process->accesses, access);
    }
}

static void add_samples(LsSnapshot *snapshot, LsProcess *process)
{
    snapshot->rate = 1000;
    snapshot->leak_check = FALSE;
    for (guint i = 0; i < N_BUCKETS; i++) {
        LsBucket bucket = {.stack = made_up_stack(snapshot, process, buckets[i].stack),
                           .samples = buckets[i].blocks / 10 + 1};
        g_array_append_val(process->buckets, bucket);
        process->status.samples += bucket.samples;
    }
}

static LsProcess *add_leaky(LsSnapshot *snapshot, const char *command, const char *stack, guint64 bytes)
{
    LsProcess *process = made_up_process(snapshot, command);
    LsStackId id = made_up_stack(snapshot, process, stack);
    made_up_bucket(process, id, bytes, 1);
    made_up_check(process);
    made_up_leak(process, LS_VERDICT_LOST, id, bytes, 1);
    return process;
}

static void add_others(LsSnapshot *snapshot)
{
    LsProcess *worker = made_up_process(snapshot, "/opt/demo/server --port 8080");
    worker->status.forked = TRUE;
    made_up_bucket(worker, made_up_stack(snapshot, worker, SERVE "run_job@/opt/demo/jobs.c:66"), 8192, 2);
    LsCheck *check = made_up_check(worker);
    check->complete = FALSE;
    check->bytes_unreadable = 65536;
    g_ptr_array_add(
        check->blind_spots,
        g_strdup("A debugger holds one of the threads, so it could not be stopped. Detach the debugger."));

    LsProcess *shell = made_up_process(snapshot, "/usr/bin/sh -c sort");
    shell->status.state = LS_PROCESS_REPLACED;
    shell->status.bystander = TRUE;
    made_up_check(shell)->trigger = LS_TRIGGER_EXEC;

    add_leaky(snapshot, "/usr/bin/sort", START "?@?@/usr/bin/sort", 48)->status.bystander = TRUE;

    LsProcess *hostile =
        add_leaky(snapshot, "/opt/demo/tool " MADE_UP_HOSTILE_NAME,
                  "main@/opt/demo/tool.c:9@/opt/demo/tool > " MADE_UP_HOSTILE_NAME
                  "@/opt/demo/" MADE_UP_HOSTILE_NAME ".c:3@/opt/demo/" MADE_UP_HOSTILE_NAME ".so",
                  777);
    hostile->status.state = LS_PROCESS_KILLED;
    hostile->status.status = SIGSEGV;
    g_strlcpy(g_array_index(hostile->threads, LsThread, 0).name, "<b>&\xff", sizeof((LsThread){0}.name));
}

LsSnapshot *made_up_sample(LsProfile profile)
{
    LsSnapshot *snapshot = made_up_snapshot();
    snapshot->profile = profile;
    LsProcess *server = made_up_process(snapshot, "/opt/demo/server --port 8080");
    if (ls_profile_is_sampled(profile)) {
        add_samples(snapshot, server);
        return snapshot;
    }
    add_buckets(snapshot, server);
    add_timeline(server);
    add_map(server);
    add_checks(server);
    if (profile == LS_PROFILE_ACCESS)
        add_accesses(server);
    else
        add_others(snapshot);
    return snapshot;
}
