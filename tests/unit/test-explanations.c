/* Made-up explanations in the snapshot, the capture and the reports. */
#include "analysis/subjects.h"
#include "support/capture-bytes.h"
#include "support/made-up.h"
#include "support/scratch.h"

#define MAIN "main@guests.c:9 > "
#define LEAK "processes.0.checks.0.leaks.0."

static LsProcess *first_process(const LsSnapshot *snapshot)
{
    return g_ptr_array_index(snapshot->processes, 0);
}

/* It has one leak, and `explanation` is an empty one of that. */
static LsSnapshot *make_leaky(LsExplanation **explanation)
{
    LsSnapshot *snapshot = made_up_snapshot();
    g_free(snapshot->directory);
    snapshot->directory = g_get_current_dir();
    LsProcess *process = made_up_process(snapshot, "guests");
    LsStackId stack = made_up_stack(snapshot, process, MAIN "add_guest@guests.c:1");
    made_up_bucket(process, stack, 64, 1);
    made_up_check(process);
    made_up_leak(process, LS_VERDICT_LOST, stack, 64, 1);
    if (explanation)
        *explanation = made_up_explanation(snapshot, process, stack);
    return snapshot;
}

static LsStep *add_overwrite(LsSnapshot *snapshot, LsExplanation *explanation)
{
    scratch_write("guests.c", "guest = malloc(64);\n\t*link = guest->next;\r\n");
    return made_up_step(snapshot, explanation,
                        (LsStep){LS_STEP_OVERWRITTEN, LS_KEPT_IN_BLOCK, .holder = "next", "struct guest"},
                        MAIN "remove_guest@guests.c:2");
}

static JsonObject *report_to_json(const LsSnapshot *snapshot)
{
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_JSON);
    g_autoptr(JsonNode) root = json_from_string(text, NULL);
    return json_node_dup_object(root);
}

static void assert_text_has(const LsSnapshot *snapshot, const char *part)
{
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    cli_assert_contains(text, part);
}

static void assert_lacks(const LsSnapshot *snapshot, LsFormat format, const char *part)
{
    g_autofree char *text = report_to_text(snapshot, format);
    if (strstr(text, part))
        g_error("“%s” is in:\n%s", part, text);
}

static void assert_null_at(JsonObject *json, const char *path)
{
    g_assert_true(json_node_is_null(cli_find(json, path)));
}

static void test_exact_line(void)
{
    LsExplanation *explanation = NULL;
    g_autoptr(LsSnapshot) snapshot = make_leaky(&explanation);
    add_overwrite(snapshot, explanation);
    assert_text_has(snapshot,
                    "  allocated      add_guest     guests.c:1   guest = malloc(64);\n"
                    "  last held      the member “next” of struct guest\n"
                    "  dropped        remove_guest  guests.c:2   *link = guest->next;   the pointer was "
                    "overwritten\n"
                    "    called from  main          guests.c:9\n");
    g_autofree char *html = report_to_text(snapshot, LS_FORMAT_HTML);
    cli_assert_contains(html, "2      *link = guest-&gt;next;</mark>");

    g_autoptr(JsonObject) json = report_to_json(snapshot);
    g_assert_cmpstr(cli_string(json, LEAK "lost_at.how"), ==, "overwritten");
    g_assert_cmpstr(cli_string(json, LEAK "lost_at.holder"), ==, "next");
    g_assert_cmpint(cli_int(json, LEAK "lost_at.site.line"), ==, 2);
    g_assert_cmpstr(cli_string(json, LEAK "lost_at.stack.1.function"), ==, "main");
    g_assert_cmpuint(cli_length(json, LEAK "references"), ==, 0);
}

static void test_edited_source_is_not_quoted(void)
{
    LsExplanation *explanation = NULL;
    g_autoptr(LsSnapshot) snapshot = make_leaky(&explanation);
    add_overwrite(snapshot, explanation);
    g_array_index(snapshot->symbols->modules, LsModule, 0).modified = 1;
    assert_lacks(snapshot, LS_FORMAT_TEXT, "*link");
}

static void test_no_line_unless_exact(void)
{
    for (LsPrecision precision = LS_AFTER_LINE; precision <= LS_IN_FUNCTION; precision++) {
        LsExplanation *explanation = NULL;
        g_autoptr(LsSnapshot) snapshot = make_leaky(&explanation);
        add_overwrite(snapshot, explanation)->precision = precision;
        assert_lacks(snapshot, LS_FORMAT_TEXT, "*link");
        assert_lacks(snapshot, LS_FORMAT_TEXT, "  guests.c:2");
        assert_lacks(snapshot, LS_FORMAT_HTML, ">guests.c:2");
        assert_lacks(snapshot, LS_FORMAT_HTML, "next;</mark>");
        assert_lacks(snapshot, LS_FORMAT_JSON, "\"line\":2");
        g_autoptr(JsonObject) json = report_to_json(snapshot);
        g_assert_cmpstr(cli_string(json, LEAK "lost_at.site.function"), ==, "remove_guest");
        if (precision == LS_AFTER_LINE) {
            assert_text_has(snapshot, "remove_guest  after guests.c:2");
            assert_text_has(snapshot, "between line 2 and the end of remove_guest");
            g_assert_cmpint(cli_int(json, LEAK "lost_at.after_line"), ==, 2);
        } else {
            assert_text_has(snapshot, "somewhere in remove_guest");
            assert_lacks(snapshot, LS_FORMAT_TEXT, "guests.c:2");
            assert_null_at(json, LEAK "lost_at.after_line");
        }
    }
}

static void test_unmatched_reference_leads(void)
{
    LsExplanation *explanation = NULL;
    g_autoptr(LsSnapshot) snapshot = make_leaky(&explanation);
    add_overwrite(snapshot, explanation);
    made_up_reference(snapshot, explanation, (LsReference){1, .site = 1},
                      MAIN "count_words@notes.c:40 > g_object_ref@?@/usr/lib/libgobject.so");
    explanation->count = 1;
    assert_text_has(snapshot,
                    "  never released  count_words  notes.c:40   the reference from g_object_ref\n");
    assert_lacks(snapshot, LS_FORMAT_TEXT, "dropped");
    g_autoptr(JsonObject) json = report_to_json(snapshot);
    assert_null_at(json, LEAK "lost_at");
    g_assert_cmpint(cli_int(json, LEAK "references.0.change"), ==, 1);
    g_assert_cmpstr(cli_string(json, LEAK "references.0.site.function"), ==, "count_words");

    made_up_reference(snapshot, explanation, (LsReference){1}, MAIN "show@notes.c:50");
    assert_text_has(snapshot, "  perhaps never released  count_words");
}

static void test_each_outcome_is_told(void)
{
    static const char *const words[LS_N_EXPLANATION_OUTCOMES] = {
        NULL,           "did not happen again", "was still held",
        "Time ran out", "could not see where",  "not be followed"};
    for (LsExplanationOutcome outcome = LS_NOT_REPEATED; outcome < LS_N_EXPLANATION_OUTCOMES; outcome++) {
        LsExplanation *explanation = NULL;
        g_autoptr(LsSnapshot) snapshot = make_leaky(&explanation);
        explanation->outcome = outcome;
        explanation->problem = g_strdup("Ask again.");
        assert_text_has(snapshot, words[outcome]);
        assert_text_has(snapshot, ". Ask again.\n");
        g_autoptr(JsonObject) json = report_to_json(snapshot);
        cli_assert_contains(cli_string(json, LEAK "explanation.problem"), words[outcome]);
        assert_null_at(json, LEAK "lost_at");
        assert_null_at(json, LEAK "references");
    }
}

static void test_plain_report_suggests_it(void)
{
    g_autoptr(LsSnapshot) plain = make_leaky(NULL);
    assert_text_has(plain, "“leakscope-cli explain -- PROGRAM” finds");
    first_process(plain)->status.state = LS_PROCESS_RUNNING;
    assert_text_has(plain, "“leakscope-cli explain 4001” finds");
    g_autoptr(JsonObject) json = report_to_json(plain);
    assert_null_at(json, LEAK "explanation");

    LsExplanation *explanation = NULL;
    g_autoptr(LsSnapshot) explained = make_leaky(&explanation);
    assert_lacks(explained, LS_FORMAT_TEXT, "leakscope-cli explain");
}

static void test_names_stay_text(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_MEMORY);
    made_up_explain_sample(snapshot);
    assert_text_has(snapshot, "the local “evil<script>");
    assert_lacks(snapshot, LS_FORMAT_TEXT, "\033");
    assert_lacks(snapshot, LS_FORMAT_HTML, "<script>");
    g_autoptr(JsonObject) json = report_to_json(snapshot);
    g_assert_cmpstr(cli_string(json, "processes.0.growth.0.references.0.site.function"), ==, "count_hit");
}

static void test_from_another_run(void)
{
    g_autoptr(LsSnapshot) first = make_leaky(NULL);
    guint n_locations = first->symbols->locations->len;
    LsStackId subject = g_array_index(first_process(first)->buckets, LsBucket, 0).stack;
    g_autoptr(LsExplanation) explanation = ls_explanation_new(1, subject);
    g_autoptr(LsSnapshot) unrepeated = ls_snapshot_with_explanation(first, first->symbols, explanation);

    LsSnapshot *second = made_up_sample(LS_PROFILE_MEMORY);
    made_up_step(second, explanation, (LsStep){LS_STEP_DISCARDED, .holder = "copy", .site = 1},
                 MAIN "load@plugin.c:7@/opt/demo/new.so > +copy@plugin.c:3@/opt/demo/new.so");
    g_autoptr(LsSnapshot) explained = ls_snapshot_with_explanation(unrepeated, second->symbols, explanation);
    ls_snapshot_unref(second);

    g_assert_cmpuint(first->explanations->len, ==, 0);
    g_assert_cmpuint(first->symbols->locations->len, ==, n_locations);
    g_assert_cmpuint(explained->explanations->len, ==, 1);
    g_assert_cmpuint(explained->symbols->locations->len, ==, n_locations + 2);
    g_assert_cmpuint(explained->symbols->modules->len, ==, 2);
    g_autoptr(GByteArray) bytes = capture_to_bytes(explained);
    g_autoptr(LsSnapshot) loaded = capture_from_bytes(bytes->data, bytes->len, NULL);
    assert_text_has(loaded, "load       plugin.c:7   nobody kept the result of copy\n");
}

static void test_better_names_keep_the_site(void)
{
    LsExplanation *explanation = NULL;
    g_autoptr(LsSnapshot) stripped = make_leaky(&explanation);
    made_up_step(stripped, explanation, (LsStep){LS_STEP_HOLDER_FREED, .site = 1}, "clear > release");
    made_up_step(stripped, explanation, (LsStep){LS_STEP_OUT_OF_SCOPE}, "load");

    g_autoptr(LsSnapshot) named = make_leaky(&explanation);
    made_up_step_stack(named, explanation, "clear@a.c:1 > +each@a.c:2 > release@a.c:3 > +unlink@a.c:4");
    made_up_step_stack(named, explanation, "load@a.c:5");
    g_autoptr(LsSnapshot) renamed = ls_snapshot_with_names(stripped, named->symbols);
    g_autoptr(JsonObject) json = report_to_json(renamed);
    g_assert_cmpstr(cli_string(json, LEAK "explanation.history.0.site.function"), ==, "clear");
    g_assert_cmpint(cli_int(json, LEAK "explanation.history.0.site.line"), ==, 1);
    g_assert_cmpstr(cli_string(json, LEAK "lost_at.precision"), ==, "function");
}

static void add_leak(LsSnapshot *snapshot, LsProcess *process, LsVerdict verdict, const char *stack,
                     guint64 bytes)
{
    made_up_leak(process, verdict, made_up_stack(snapshot, process, stack), bytes, 1);
}

/* `expected` has the bytes of each. */
static void assert_subjects(const LsSnapshot *snapshot, gboolean only_running, const char *expected)
{
    g_autoptr(GArray) subjects = ls_choose_subjects(snapshot, only_running);
    g_autoptr(GString) sizes = g_string_new(NULL);
    for (guint i = 0; i < subjects->len; i++)
        g_string_append_printf(sizes, i ? " %u" : "%u", (guint)g_array_index(subjects, LsSubject, i).bytes);
    g_assert_cmpstr(sizes->str, ==, expected);
}

static void test_choice_of_subjects(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *server = made_up_process(snapshot, "server"), *worker = made_up_process(snapshot, "server");
    LsProcess *tool = made_up_process(snapshot, "/usr/bin/sort");
    made_up_check(server);
    made_up_check(worker);
    made_up_check(tool);
    tool->status.bystander = TRUE;
    add_leak(snapshot, tool, LS_VERDICT_LOST, "sort@?@/usr/bin/sort", 9000);
    add_leak(snapshot, server, LS_VERDICT_POSSIBLE, MAIN "ring@guests.c:3", 8000);
    add_leak(snapshot, server, LS_VERDICT_SUPPRESSED, MAIN "fonts@guests.c:4", 7000);
    assert_subjects(snapshot, FALSE, "");

    LsGrowth growth = {.stack = made_up_stack(snapshot, server, MAIN "cache@guests.c:5"), .gain = {6000, 1}};
    g_array_append_val(server->growth, growth);
    assert_subjects(snapshot, FALSE, "6000");
    add_leak(snapshot, server, LS_VERDICT_LOST, "init@?@/usr/lib/libfoo.so", 5000);
    assert_subjects(snapshot, FALSE, "5000");
    add_leak(snapshot, server, LS_VERDICT_LOST, MAIN "job@guests.c:6", 100);
    add_leak(snapshot, worker, LS_VERDICT_LOST, MAIN "job@guests.c:6", 200);
    assert_subjects(snapshot, FALSE, "200");
    for (guint line = 10; line < 16; line++) {
        g_autofree char *stack = g_strdup_printf(MAIN "job@guests.c:%u", line);
        add_leak(snapshot, worker, LS_VERDICT_LOST, stack, line);
    }
    assert_subjects(snapshot, FALSE, "200 15 14 13 12");
    server->status.state = LS_PROCESS_RUNNING;
    assert_subjects(snapshot, TRUE, "100");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/explanations/exact-line", test_exact_line);
    scratch_add_test("/explanations/edited-source-is-not-quoted", test_edited_source_is_not_quoted);
    scratch_add_test("/explanations/no-line-unless-exact", test_no_line_unless_exact);
    scratch_add_test("/explanations/unmatched-reference-leads", test_unmatched_reference_leads);
    g_test_add_func("/explanations/each-outcome-is-told", test_each_outcome_is_told);
    g_test_add_func("/explanations/plain-report-suggests-it", test_plain_report_suggests_it);
    g_test_add_func("/explanations/names-stay-text", test_names_stay_text);
    g_test_add_func("/explanations/from-another-run", test_from_another_run);
    g_test_add_func("/explanations/better-names-keep-the-site", test_better_names_keep_the_site);
    g_test_add_func("/explanations/choice-of-subjects", test_choice_of_subjects);
    return g_test_run();
}
