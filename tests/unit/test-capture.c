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
    g_array_index(process->sites, LsSite, 0).traits = 7;
    g_array_index(process->sites, LsSite, 0).peak_number = 99;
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
    g_assert_cmpmem(a->sites->data, a->sites->len * sizeof(LsSite), b->sites->data,
                    b->sites->len * sizeof(LsSite));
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
    header->version = 2;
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
    ASSERT_FAULT(g_array_index(process->sites, LsSite, 0).stack, beyond, "sites");
    ASSERT_FAULT(g_array_index(process->sites, LsSite, 0).thread, 2, "sites");
    ASSERT_FAULT(g_array_index(process->timeline, LsTimelinePoint, 0).top[0].stack, LS_STACK_ROOT,
                 "timeline");
    ASSERT_FAULT(g_array_index(process->cohorts, LsCohort, 0).point, 1000, "timeline");
    ASSERT_FAULT(g_array_index(process->map, LsMapRun, 0).stack, beyond, "map");
    ASSERT_FAULT(g_array_index(check->leaks, LsLeak, 0).verdict, LS_N_VERDICTS, "checks");
    ASSERT_FAULT(g_array_index(check->retained, LsRetained, 1).parent, 1, "checks");
    ASSERT_FAULT(g_array_index(process->growth, LsGrowth, 0).stack, beyond, "growth");
}

static void test_random_damage(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_ACCESS);
    g_autoptr(GByteArray) bytes = capture_to_bytes(snapshot);
    g_autoptr(GByteArray) body = capture_unpack(bytes);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint n_accepted = 0, n_rounds = 300;
    for (guint round = 0; round < n_rounds; round++) {
        guint8 *byte = &body->data[g_rand_int_range(random, 0, (gint32)body->len / 4)];
        guint8 flip = g_rand_int_range(random, 1, 256);
        *byte ^= flip;
        n_accepted += capture_exercise(body->data, body->len);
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
    g_test_add_func("/capture/random-damage", test_random_damage);
    return g_test_run();
}
