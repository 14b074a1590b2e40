/* Captures of earlier versions open whole. captures/shop.c says how they were made. */
#include "commands.h"
#include "snapshot/capture.h"
#include "support/capture-bytes.h"

static const char *fixture(const char *name)
{
    return g_test_get_filename(G_TEST_DIST, "cli", "captures", name, NULL);
}

/* Later versions may add keys, and word their sentence differently. */
static void assert_has_all_of(JsonNode *now, JsonNode *then, const char *path)
{
    if (!now || json_node_get_node_type(now) != json_node_get_node_type(then))
        g_error("%s is missing, or of another type", path);
    if (JSON_NODE_HOLDS_OBJECT(then)) {
        g_autoptr(GList) keys = json_object_get_members(json_node_get_object(then));
        for (GList *key = keys; key; key = key->next) {
            g_autofree char *inner = g_strconcat(path, ".", key->data, NULL);
            if (!g_strv_contains(ARGS(".summary", ".version"), inner))
                assert_has_all_of(json_object_get_member(json_node_get_object(now), key->data),
                                  json_object_get_member(json_node_get_object(then), key->data), inner);
        }
    } else if (JSON_NODE_HOLDS_ARRAY(then)) {
        JsonArray *a = json_node_get_array(now), *b = json_node_get_array(then);
        if (json_array_get_length(a) != json_array_get_length(b))
            g_error("%s has %u elements, and had %u", path, json_array_get_length(a),
                    json_array_get_length(b));
        for (guint i = 0; i < json_array_get_length(b); i++) {
            g_autofree char *inner = g_strdup_printf("%s.%u", path, i);
            assert_has_all_of(json_array_get_element(a, i), json_array_get_element(b, i), inner);
        }
    } else if (!json_node_equal(now, then)) {
        g_error("%s is %s, and was %s", path, json_to_string(now, FALSE), json_to_string(then, FALSE));
    }
}

static void test_same_report(gconstpointer profile)
{
    g_autofree char *capture = g_strconcat(fixture(profile), ".leakscope", NULL);
    g_autofree char *report = g_strconcat(fixture(profile), ".json.gz", NULL);
    g_autofree char *now = scratch_spawn(0, ARGS(cli_path(), "report", "--format", "json", capture));
    g_autofree char *then = scratch_spawn(0, ARGS("gzip", "-dc", report));
    g_autoptr(JsonNode) now_json = json_from_string(now, NULL), then_json = json_from_string(then, NULL);
    g_assert_cmpstr(cli_string(json_node_get_object(then_json), "profile"), ==, profile);
    assert_has_all_of(now_json, then_json, "");
}

/* Only this report has the timeline's shares. */
static void test_same_massif(void)
{
    g_autofree char *now =
        scratch_spawn(0, ARGS(cli_path(), "report", "--format", "massif", fixture("memory.leakscope")));
    g_autofree char *then = scratch_spawn(0, ARGS("gzip", "-dc", fixture("memory.massif.gz")));
    g_assert_cmpstr(strstr(now, "\ncmd:"), ==, strstr(then, "\ncmd:"));
}

static void test_what_no_report_shows(void)
{
    g_autoptr(LsSnapshot) snapshot = ls_capture_load(fixture("memory.leakscope"), NULL);
    g_assert_cmpstr(snapshot->directory, ==, "/tmp/demo");
    g_assert_cmpstrv(snapshot->skip, ARGS("wrap"));
    const LsProcess *process = snapshot->processes->pdata[0];
    g_assert_cmpstr(g_array_index(process->threads, LsThread, 0).name, ==, "shop");
    g_assert_cmpint(g_array_index(process->threads, LsThread, 0).tid, ==, process->status.pid);
    g_assert_cmpuint(process->size_classes[11].live.bytes, ==, 400000);
    g_assert_cmpuint(g_array_index(process->check_marks, LsCheckMark, 4).lost_bytes, ==, 128);
    const LsLeak *leak = &g_array_index(ls_process_last_check(process)->leaks, LsLeak, 0);
    g_assert_cmpint(leak->call, ==, LS_CALL_CALLOC);
    g_assert_cmpuint(g_array_index(leak->blocks, LsListedBlock, 0).size, ==, 48);

    guint64 in_cohorts = 0, in_map = 0, lost_in_map = 0;
    for (guint i = 0; i < process->cohorts->len; i++)
        in_cohorts += g_array_index(process->cohorts, LsCohort, i).amount.bytes;
    for (guint i = 0; i < process->map->len; i++) {
        in_map += g_array_index(process->map, LsMapRun, i).used_bytes;
        lost_in_map += g_array_index(process->map, LsMapRun, i).lost_bytes;
    }
    g_assert_cmpuint(in_cohorts, ==, process->status.heap.live_bytes);
    g_assert_cmpuint(in_map, ==, process->status.heap.live_bytes);
    g_assert_cmpuint(lost_in_map, ==, 128);
}

/* This fails if a field's name, or its meaning, changes. */
static void test_both_formats_agree(void)
{
    g_autoptr(LsSnapshot) first = ls_capture_load(fixture("memory.leakscope"), NULL);
    g_autoptr(LsSnapshot) second = ls_capture_load(fixture("memory-2.leakscope"), NULL);
    g_autoptr(GByteArray) a = capture_to_bytes(first), b = capture_to_bytes(second);
    g_assert_cmpmem(a->data, a->len, b->data, b->len);
}

static void test_damaged_format_1(void)
{
    char *data = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(fixture("memory.leakscope"), &data, &size, NULL));
    g_autoptr(GByteArray) capture = g_byte_array_new_take((guint8 *)data, size);
    g_autoptr(GByteArray) body = capture_unpack(capture);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint n_accepted = 0, n_rounds = 200;
    for (guint round = 0; round < n_rounds; round++) {
        guint at = g_rand_int_range(random, 0, (gint32)body->len), flip = g_rand_int_range(random, 1, 256);
        g_assert_false(capture_exercise(1, body->data, at));
        body->data[at] ^= flip;
        n_accepted += capture_exercise(1, body->data, body->len);
        body->data[at] ^= flip;
    }
    g_assert_cmpuint(n_accepted, >, 0);
    g_assert_cmpuint(n_accepted, <, n_rounds);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/old-captures/memory", test_same_report, "memory");
    scratch_add_data_test("/old-captures/time", test_same_report, "time");
    scratch_add_data_test("/old-captures/cycles", test_same_report, "cycles");
    scratch_add_data_test("/old-captures/access", test_same_report, "access");
    scratch_add_test("/old-captures/massif", test_same_massif);
    g_test_add_func("/old-captures/what-no-report-shows", test_what_no_report_shows);
    g_test_add_func("/old-captures/both-formats-agree", test_both_formats_agree);
    g_test_add_func("/old-captures/damaged-format-1", test_damaged_format_1);
    return g_test_run();
}
