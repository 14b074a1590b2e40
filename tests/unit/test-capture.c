#include "base/error.h"
#include "snapshot/capture-format.h"
#include "support/capture-bytes.h"
#include "support/made-up.h"

#include <math.h>

static LsProcess *first_process(LsSnapshot *snapshot)
{
    return g_ptr_array_index(snapshot->processes, 0);
}

static void assert_refused(const guint8 *data, gsize size, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(capture_from_bytes(data, size, &error));
    g_assert_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT);
    if (!strstr(error->message, words))
        g_error("“%s” lacks “%s”", error->message, words);
}

static void test_round_trip(void)
{
    for (LsProfile profile = 0; profile < LS_N_PROFILES; profile++) {
        g_autoptr(LsSnapshot) saved = made_up_sample(profile);
        if (profile == LS_PROFILE_MEMORY)
            made_up_explain_sample(saved);
        g_autoptr(GByteArray) bytes = capture_to_bytes(saved);
        g_autoptr(LsSnapshot) loaded = capture_from_bytes(bytes->data, bytes->len, NULL);
        g_assert_nonnull(loaded);
        g_autofree char *before = report_to_text(saved, LS_FORMAT_JSON);
        g_autofree char *after = report_to_text(loaded, LS_FORMAT_JSON);
        g_assert_cmpstr(before, ==, after);

        /* What JSON leaves out. */
        const LsProcess *a = first_process(saved), *b = first_process(loaded);
        g_assert_cmpmem(a->map->data, a->map->len * sizeof(LsMapRun), b->map->data,
                        b->map->len * sizeof(LsMapRun));
        g_assert_cmpmem(a->size_classes, sizeof a->size_classes, b->size_classes, sizeof b->size_classes);
        g_assert_cmpuint(a->cohorts->len, ==, b->cohorts->len);
        g_autoptr(GByteArray) again = capture_to_bytes(loaded);
        g_assert_cmpmem(bytes->data, bytes->len, again->data, again->len);
    }
}

static void test_raw_bytes_survive(void)
{
    g_autoptr(LsSnapshot) saved = made_up_sample(LS_PROFILE_MEMORY);
    g_autoptr(GByteArray) bytes = capture_to_bytes(saved);
    g_autoptr(LsSnapshot) loaded = capture_from_bytes(bytes->data, bytes->len, NULL);
    g_assert_cmpstr(ls_snapshot_find_process(loaded, 5)->command[1], ==, MADE_UP_HOSTILE_NAME);
}

static void test_private_fields_stay_out(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_MEMORY);
    g_autoptr(GByteArray) plain = capture_to_bytes(snapshot);
    LsProcess *process = first_process(snapshot);
    g_array_index(process->buckets, LsBucket, 0).traits = 7;
    g_array_index(process->buckets, LsBucket, 0).peak_number = 99;
    guint8 *end_of_top = (guint8 *)&g_array_index(process->timeline, LsTimelinePoint, 0).top[1];
    end_of_top[-1] = 0xee;
    g_autoptr(GByteArray) marked = capture_to_bytes(snapshot);
    g_assert_cmpmem(plain->data, plain->len, marked->data, marked->len);
}

static void test_tables_larger_than_the_buffers(void)
{
    g_autoptr(LsSnapshot) saved = made_up_large(17);
    g_autoptr(GByteArray) bytes = capture_to_bytes(saved);
    g_assert_cmpuint(bytes->len, <, 1000000);
    g_autoptr(LsSnapshot) loaded = capture_from_bytes(bytes->data, bytes->len, NULL);
    const LsProcess *a = first_process(saved), *b = first_process(loaded);
    g_assert_cmpmem(a->buckets->data, a->buckets->len * sizeof(LsBucket), b->buckets->data,
                    b->buckets->len * sizeof(LsBucket));
    g_assert_cmpmem(a->stacks->data, a->stacks->len * sizeof(LsStackNode), b->stacks->data,
                    b->stacks->len * sizeof(LsStackNode));
}

static void test_cut_anywhere(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_TIME);
    g_autoptr(GByteArray) bytes = capture_to_bytes(snapshot);
    for (guint size = 0; size < bytes->len; size++)
        assert_refused(bytes->data, size, "cut short");
}

static void test_header(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_TIME);
    g_autoptr(GByteArray) bytes = capture_to_bytes(snapshot);
    LsCaptureHeader *header = (LsCaptureHeader *)bytes->data;
    header->unpacked_size--;
    assert_refused(bytes->data, bytes->len, "damaged");
    header->unpacked_size += 2;
    assert_refused(bytes->data, bytes->len, "damaged");
    header->unpacked_size = LS_CAPTURE_LIMIT + 1;
    assert_refused(bytes->data, bytes->len, "the limit is 4.0 GB");
    header->unpacked_size = 1;
    header->megabytes = 4001;
    assert_refused(bytes->data, bytes->len, "the limit is 4.0 GB");
    header->version = LS_CAPTURE_VERSION + 1;
    assert_refused(bytes->data, bytes->len, "newer Leakscope");
    header->magic[1] = 'X';
    assert_refused(bytes->data, bytes->len, "not a Leakscope capture");
}

static void test_checksum(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_TIME);
    g_autoptr(GByteArray) bytes = capture_to_bytes(snapshot);
    bytes->data[bytes->len - 1] ^= 1;
    assert_refused(bytes->data, bytes->len, "damaged");
}

/* Sets a field to a wrong value just while the snapshot is saved. */
#define ASSERT_FAULT(field, value, table)                                                                    \
    G_STMT_START                                                                                             \
    {                                                                                                        \
        __typeof__(field) right = (field);                                                                   \
        (field) = (value);                                                                                   \
        g_autoptr(GByteArray) bytes = capture_to_bytes(snapshot);                                            \
        (field) = right;                                                                                     \
        assert_refused(bytes->data, bytes->len, "damaged (" table ")");                                      \
    }                                                                                                        \
    G_STMT_END

static void test_values_out_of_range(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_MEMORY);
    LsProcess *process = first_process(snapshot);
    LsCheck *check = g_ptr_array_index(process->checks, 2);
    const LsStackId beyond = process->stacks->len;
    ASSERT_FAULT(snapshot->profile, LS_N_PROFILES, "run");
    ASSERT_FAULT(g_array_index(snapshot->symbols->modules, LsModule, 0).build_id, "../x", "symbols");
    ASSERT_FAULT(g_array_index(snapshot->symbols->locations, LsLocation, 0).n_frames, 0, "symbols");
    ASSERT_FAULT(g_array_index(snapshot->symbols->frames, LsFrame, 0).location, 1, "symbols");
    ASSERT_FAULT(process->status.state, LS_N_PROCESS_STATES, "process");
    ASSERT_FAULT(process->status.end_time, NAN, "process");
    ASSERT_FAULT(g_array_index(process->stacks, LsStackNode, 5).parent, 5, "stacks");
    ASSERT_FAULT(g_array_index(process->buckets, LsBucket, 0).stack, beyond, "sites");
    ASSERT_FAULT(g_array_index(process->buckets, LsBucket, 0).thread, 2, "sites");
    ASSERT_FAULT(g_array_index(process->timeline, LsTimelinePoint, 0).top[0].stack, LS_STACK_ROOT,
                 "timeline");
    ASSERT_FAULT(g_array_index(process->cohorts, LsCohort, 0).point, 1000, "timeline");
    ASSERT_FAULT(g_array_index(process->map, LsMapRun, 0).stack, beyond, "map");
    ASSERT_FAULT(g_array_index(check->leaks, LsLeak, 0).verdict, LS_N_VERDICTS, "checks");
    ASSERT_FAULT(g_array_index(check->retained, LsRetained, 1).parent, 1, "checks");
    ASSERT_FAULT(g_array_index(process->growth, LsGrowth, 0).stack, beyond, "growth");
}

static void test_explanations_out_of_range(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_MEMORY);
    made_up_explain_sample(snapshot);
    LsExplanation *dropped = snapshot->explanations->pdata[0], *counted = snapshot->explanations->pdata[2];
    LsStep *step = &g_array_index(dropped->history, LsStep, 0);
    LsReference *reference = &g_array_index(counted->references, LsReference, 0);
    ASSERT_FAULT(dropped->process_id, 99, "explanations");
    ASSERT_FAULT(dropped->subject, first_process(snapshot)->stacks->len, "explanations");
    ASSERT_FAULT(dropped->outcome, LS_N_EXPLANATION_OUTCOMES, "explanations");
    ASSERT_FAULT(dropped->drop, dropped->history->len, "explanations");
    ASSERT_FAULT(dropped->drop, 0, "explanations");
    ASSERT_FAULT(g_array_index(dropped->stacks, LsStackNode, 2).location, 9999, "explanations");
    ASSERT_FAULT(step->kind, LS_N_STEP_KINDS, "explanations");
    ASSERT_FAULT(step->keeper, LS_N_KEEPERS, "explanations");
    ASSERT_FAULT(step->leaving, LS_N_LEAVINGS, "explanations");
    ASSERT_FAULT(step->precision, LS_N_PRECISIONS, "explanations");
    ASSERT_FAULT(step->stack, dropped->stacks->len, "explanations");
    ASSERT_FAULT(step->owner_stack, dropped->stacks->len, "explanations");
    ASSERT_FAULT(step->site, 3, "explanations");
    ASSERT_FAULT(reference->stack, counted->stacks->len, "explanations");
    ASSERT_FAULT(reference->site, 4, "explanations");
}

/* Bodies by hand, as docs/formats.md describes them. Each begins with an empty table of symbols. */
#define COLUMN(name, coding) "\1" name "\0" coding
#define NUMBER "\0"
#define SIGNED "\1"
#define REAL "\4"
#define STRING "\5"
#define STRINGS "\6"
#define TABLE "\7"
#define ONE_ROW(columns) "\1" columns "\0\0"
#define RUN_WITH(columns) "\0" ONE_ROW(COLUMN("processes", TABLE) ONE_ROW(columns COLUMN("id", NUMBER) "\1"))
#define PACK(body) capture_pack(LS_CAPTURE_VERSION, (const guint8 *)(body), sizeof(body) - 1)

static void test_missing_columns_are_blank(void)
{
    g_autoptr(GByteArray) bytes = PACK(RUN_WITH(COLUMN("pid", SIGNED) "\x90\1" COLUMN("checks", TABLE)
                                                    ONE_ROW(COLUMN("number", NUMBER) "\3")));
    g_autoptr(LsSnapshot) snapshot = capture_from_bytes(bytes->data, bytes->len, NULL);
    const LsProcess *process = first_process(snapshot);
    g_assert_cmpint(process->status.pid, ==, 72);
    g_assert_null(process->command[0]);
    g_assert_cmpuint(ls_process_last_check(process)->number, ==, 3);
    g_assert_cmpuint(ls_process_last_check(process)->leaks->len, ==, 0);
    g_free(report_to_text(snapshot, LS_FORMAT_HTML));
}

static void test_unknown_columns_are_skipped(void)
{
    // clang-format off
    g_autoptr(GByteArray) bytes = PACK(RUN_WITH(
        COLUMN("types", TABLE) "\2"
            COLUMN("label", STRING) "\1/bin/tool\0" "\0"
            COLUMN("weight", REAL) "12345678" "12345678"
            COLUMN("aliases", STRINGS) "\0" "\2\1x\0\2"
            COLUMN("members", TABLE) "\0" ONE_ROW(COLUMN("offset", NUMBER) "\xff\x7f") "\0\0"
        COLUMN("executable", STRING) "\5"));
    // clang-format on
    g_autoptr(LsSnapshot) snapshot = capture_from_bytes(bytes->data, bytes->len, NULL);
    g_assert_cmpstr(first_process(snapshot)->executable, ==, "/bin/tool");
}

#define ASSERT_BODY_REFUSED(body, words)                                                                     \
    G_STMT_START                                                                                             \
    {                                                                                                        \
        g_autoptr(GByteArray) bytes = PACK(body);                                                            \
        assert_refused(bytes->data, bytes->len, words);                                                      \
    }                                                                                                        \
    G_STMT_END

static void test_malformed_columns(void)
{
    ASSERT_BODY_REFUSED(RUN_WITH(COLUMN("command", NUMBER) "\1"), "(column)");
    ASSERT_BODY_REFUSED(RUN_WITH(COLUMN("new", "\x08")), "(column)");
    ASSERT_BODY_REFUSED(RUN_WITH(COLUMN("n_checks", NUMBER) "\x80\x80\x80\x80\x10"), "(n_checks)");
    ASSERT_BODY_REFUSED(RUN_WITH(COLUMN("problem", STRING) "\x7f"), "(strings)");
    ASSERT_BODY_REFUSED(RUN_WITH(COLUMN("command", STRINGS) "\1\0"), "(command)");
    ASSERT_BODY_REFUSED(RUN_WITH(COLUMN("size_classes", TABLE) "\x7f" COLUMN("x", NUMBER)), "(size_classes)");
    ASSERT_BODY_REFUSED(RUN_WITH(COLUMN("sites", TABLE) "\x7f\0\0"), "(table)");
}

static void test_random_damage(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_ACCESS);
    g_autoptr(GByteArray) bytes = capture_to_bytes(snapshot);
    g_autoptr(GByteArray) body = capture_unpack(bytes);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint n_accepted = 0, n_rounds = 300;
    for (guint round = 0; round < n_rounds; round++) {
        guint8 *byte = &body->data[g_rand_int_range(random, 0, (gint32)body->len)];
        guint8 flip = g_rand_int_range(random, 1, 256);
        *byte ^= flip;
        n_accepted += capture_exercise(LS_CAPTURE_VERSION, body->data, body->len);
        *byte ^= flip;
    }
    g_assert_cmpuint(n_accepted, >, 0);
    g_assert_cmpuint(n_accepted, <, n_rounds);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/capture/round-trip", test_round_trip);
    g_test_add_func("/capture/raw-bytes-survive", test_raw_bytes_survive);
    g_test_add_func("/capture/private-fields-stay-out", test_private_fields_stay_out);
    g_test_add_func("/capture/tables-larger-than-the-buffers", test_tables_larger_than_the_buffers);
    g_test_add_func("/capture/cut-anywhere", test_cut_anywhere);
    g_test_add_func("/capture/header", test_header);
    g_test_add_func("/capture/checksum", test_checksum);
    g_test_add_func("/capture/values-out-of-range", test_values_out_of_range);
    g_test_add_func("/capture/explanations-out-of-range", test_explanations_out_of_range);
    g_test_add_func("/capture/missing-columns-are-blank", test_missing_columns_are_blank);
    g_test_add_func("/capture/unknown-columns-are-skipped", test_unknown_columns_are_skipped);
    g_test_add_func("/capture/malformed-columns", test_malformed_columns);
    g_test_add_func("/capture/random-damage", test_random_damage);
    return g_test_run();
}
