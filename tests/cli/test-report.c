/* `report` and `diff` on made-up captures. */
#include "commands.h"
#include "snapshot/capture.h"
#include "support/made-up.h"

#define SAMPLE "sample.leakscope"

/* Takes the snapshot. */
static void save(LsSnapshot *snapshot, const char *name)
{
    g_assert_true(ls_capture_save(snapshot, name, NULL));
    ls_snapshot_unref(snapshot);
}

static void test_json_of_very_many_stacks(void)
{
    LsSnapshot *snapshot = made_up_large(15);
    LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    made_up_bucket(process, made_up_stack(snapshot, process, "main > largest"), 1 << 30, 1);
    LsCheck *check = made_up_check(process);
    for (guint i = 0; i < process->buckets->len; i++) {
        LsChain chain = {g_array_index(process->buckets, LsBucket, i).stack, FALSE, ls_holder_array_new()};
        g_array_append_vals(chain.steps,
                            &(LsHolder){.kind = LS_HOLDER_BLOCK, .stack = chain.stack, .count = 1}, 1);
        g_array_append_val(check->chains, chain);
    }
    gint64 n_sites = process->buckets->len, bytes = (gint64)process->status.heap.live_bytes;
    save(snapshot, SAMPLE);
    g_autoptr(CliRun) run = cli_call(ARGS("report", "--format", "json", SAMPLE));
    JsonArray *listed = json_object_get_array_member(run->process, "sites");
    for (guint i = 0; i < json_array_get_length(listed); i++)
        bytes -= cli_int(json_array_get_object_element(listed, i), "live_bytes");
    g_assert_cmpint(cli_int(run->process, "sites_omitted.stacks"), >, 0);
    g_assert_cmpint(cli_int(run->process, "sites_omitted.stacks"), ==,
                    n_sites - json_array_get_length(listed));
    g_assert_cmpint(cli_int(run->process, "sites_omitted.live_bytes"), ==, bytes);
    g_assert_nonnull(cli_search(run->process, "sites", "site.function", "largest"));
    g_assert_nonnull(cli_search(run->process, "checks.-1.chains", "site.function", "largest"));
    g_assert_cmpint(cli_int(run->process, "checks.-1.chains_omitted") +
                        cli_length(run->process, "checks.-1.chains"),
                    ==, n_sites);
    g_assert_cmpuint(strlen(run->out), <, 10 * 1000 * 1000);
}

static void test_json(void)
{
    save(made_up_sample(LS_PROFILE_MEMORY), SAMPLE);
    g_autoptr(CliRun) run = cli_call(ARGS("report", "--format", "json", SAMPLE));
    cli_assert_status(run, 0);
    g_assert_cmpint(cli_int(run->json, "format"), ==, 1);
    cli_assert_total(run->process, "suppressed", 2560, 4);
    JsonObject *leak = cli_assert_leak(run->process, "lost", 6000, 1, "load_config", "config.c", 52);
    g_assert_cmpint(cli_int(leak, "indirect_bytes"), ==, 90000);
    g_assert_null(cli_string(leak, "stack.-1.file"));
    g_assert_null(cli_string(leak, "stack.-1.line"));

    JsonObject *two_threads = cli_search(run->process, "sites", "site.function", "parse_value");
    g_assert_cmpint(cli_int(two_threads, "live_bytes"), ==, 3000000);
    g_assert_cmpint(cli_int(run->process, "memory.unique_stacks"), ==, 12);
    g_assert_cmpint(cli_int(cli_search(run->process, "functions", "function", "parse_header"), "self"), ==,
                    1100000);
    g_assert_cmpstr(cli_string(run->process, "growth.0.held_by.0.name"), ==, "cache");
    g_assert_cmpint(cli_int(run->process, "memory.resident.mappings"), ==, 2097152);
    g_assert_cmpstr(cli_string(run->json, "processes.4.command.1"), ==,
                    "evil<script>alert(1)</script>&\"';\033[31m\n\uFFFD\uFFFD%s]]>");
    g_free(scratch_shell(0, "$CLI report --format json " SAMPLE " | python3 -m json.tool"));
}

/* A real capture, of programs/orders.c carrying out "lose more grow", a check, "grow" and its exit. */
static void test_format_1_opens(void)
{
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "cli", "captures", "format-1.leakscope", NULL);
    g_autoptr(CliRun) run = cli_call(ARGS("report", "--format", "json", path));
    cli_assert_status(run, 0);
    cli_assert_leak(run->process, "lost", 40, 1, "lose", "orders.c", 12);
    cli_assert_leak(run->process, "lost", 72, 1, "lose_more", "orders.c", 18);
    cli_assert_total(run->process, "indirect", 6, 1);
    g_assert_cmpstr(cli_string(run->process, "command.3"), ==, "grow");
    g_assert_cmpuint(cli_length(run->process, "checks"), ==, 2);
    g_assert_cmpstr(cli_string(run->process, "checks.-1.retained.0.name"), ==, "kept");
    g_assert_cmpint(cli_int(cli_search(run->process, "functions", "function", "grow"), "self"), ==, 2000000);

    g_autoptr(LsSnapshot) snapshot = ls_capture_load(path, NULL);
    const LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    g_assert_cmpuint(process->size_classes[10].live.blocks, ==, 2000);
    g_assert_cmpuint(process->check_marks->len, ==, 2);
    g_assert_true(process->timeline->len && process->cohorts->len && process->map->len);
}

static void test_html(void)
{
    LsSnapshot *snapshot = made_up_sample(LS_PROFILE_MEMORY);
    LsProcess *process = made_up_process(snapshot, "local");
    g_free(snapshot->directory);
    snapshot->directory = g_get_current_dir();
    made_up_check(process);
    made_up_leak(process, LS_VERDICT_LOST, made_up_stack(snapshot, process, "make@a.c:2"), 8, 1);
    made_up_leak(process, LS_VERDICT_LOST, made_up_stack(snapshot, process, "pry@keys:1"), 8, 1);
    save(snapshot, SAMPLE);
    scratch_write("a.c", "int n;\r\nif (n<1) malloc(8);\r\n");
    scratch_write("keys", "private words\n");

    assert_prints("$CLI report --output page.html " SAMPLE, "");
    g_autofree char *page = scratch_read("page.html");
    cli_assert_contains(page, "<mark>▶     2  if (n&lt;1) malloc(8);</mark>");
    cli_assert_contains(page, "evil&lt;script&gt;");
    cli_assert_contains(page, "title=\"entry_new (cache.c:19): 12.0 MB (60.6%)\"");
    cli_assert_contains(page, "<polyline");
    cli_assert_contains(page, "<polygon class=\"band0\"");
    cli_assert_contains(page, "<li class=\"band0\">entry_new (cache.c:19)</li>");
    g_assert_null(strstr(page, "<script"));
    g_assert_null(strstr(page, "private words"));
}

static void test_valgrind_xml(void)
{
    save(made_up_sample(LS_PROFILE_MEMORY), SAMPLE);
    assert_prints("$CLI report --output a.xml " SAMPLE " && xmllint --xpath 'count(//error)' a.xml", "7\n");
    assert_prints("xmllint --xpath 'string(//error[stack/frame/line=52]/xwhat/text)' a.xml",
                  "96,000 (6,000 direct, 90,000 indirect) bytes in 1 blocks are definitely lost in loss "
                  "record 3 of 5\n");
    assert_prints("xmllint --xpath 'count(//error[kind=\"ClientCheck\"])' a.xml", "1\n");
    assert_prints("xmllint --xpath 'string(//suppcounts/pair/count)' a.xml", "4\n");
}

#define VALIDATE_SARIF "/usr/bin/python3 -m jsonschema \"$G_TEST_SRCDIR\"/cli/sarif/*.json --instance "

static void test_sarif(void)
{
    LsSnapshot *snapshot = made_up_sample(LS_PROFILE_MEMORY);
    made_up_explain_sample(snapshot);
    save(snapshot, SAMPLE);
    assert_prints("$CLI report -o a.sarif " SAMPLE " && " VALIDATE_SARIF "a.sarif", "");
    g_free(scratch_shell(1, "sed s/startLine/line/ a.sarif >b.sarif; " VALIDATE_SARIF "b.sarif 2>/dev/null"));

    g_autoptr(CliRun) run = cli_call(ARGS("report", "--format", "sarif", SAMPLE));
    JsonObject *log = cli_object(run->json, "runs.0");
    JsonObject *leak = cli_search(log, "results", "locations.0.logicalLocations.0.name", "load_config");
    g_assert_cmpstr(cli_string(leak, "level"), ==, "error");
    g_assert_cmpint(cli_int(leak, "locations.0.physicalLocation.region.startLine"), ==, 52);
    g_assert_cmpint(cli_int(leak, "properties.bytes"), ==, 96000);
    g_assert_nonnull(cli_search(log, "results", "ruleId", "growth"));
    g_assert_nonnull(cli_search(log, "results", "ruleId", "possible"));
    cli_assert_contains(cli_string(log, "results.0.relatedLocations.0.message.text"), "dropped: ");
    g_assert_false(cli_boolean(log, "invocations.0.executionSuccessful"));
}

static void test_massif(void)
{
    LsSnapshot *snapshot = made_up_sample(LS_PROFILE_MEMORY);
    LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    made_up_bucket(process, made_up_stack(snapshot, process, "{lambda#1}" MADE_UP_HOSTILE_NAME), 5000000, 1);
    save(snapshot, SAMPLE);
    g_autofree char *out =
        scratch_shell(0, "$CLI report -o massif.out " SAMPLE " && ms_print massif.out 2>&1");
    cli_assert_contains(out, "60 (peak)");
    cli_assert_contains(out, "100.00% (24,791,416B) (heap allocation functions)");
    cli_assert_contains(out, "(3,000,000B)");
    cli_assert_contains(out, "1}evil<script>");
    /* Ten of sixty seconds in, a site has its share, and no callers. */
    g_autofree char *file = scratch_read("massif.out");
    g_assert_true(g_regex_match_simple("\n n0: 2000000 0x\\w+: entry_new \\(cache.c:19\\)\n", file, 0, 0));
}

static void test_folded(void)
{
    save(made_up_sample(LS_PROFILE_TIME), "time.leakscope");
    assert_prints("$CLI report --format folded time.leakscope | grep entry_new | cut -d';' -f3-",
                  "main;serve;handle_request;cache_insert;entry_new 6001\n");
    save(made_up_sample(LS_PROFILE_MEMORY), SAMPLE);
    assert_prints("$CLI report --format folded " SAMPLE " | tail -1",
                  "tool (4005);main;evil<script>alert(1)</script>&\"':\\x1b[31m\\x0a\uFFFD\uFFFD%s]]> 777\n");
    assert_refused(ARGS("report", "--format", "massif", "time.leakscope"), "cannot hold a profile of time");
}

static void test_bad_input(void)
{
    save(made_up_sample(LS_PROFILE_MEMORY), SAMPLE);
    g_free(scratch_shell(0, "head -c 500 " SAMPLE " >cut; echo 'some words' >words; ln -s " SAMPLE " link"));
    assert_refused(ARGS("report", "cut"), "Cannot open “cut”: The capture is cut short.");
    assert_refused(ARGS("report", "words"), "not a Leakscope capture");
    assert_refused(ARGS("report", "no\033ne"), "“no\\x1bne”: No such file or directory.");
    assert_refused(ARGS("report", "."), "Is a directory");
    assert_refused(ARGS("report", "--format", "pdf", SAMPLE), "Choose text, json");
    assert_refused(ARGS("report", "--debug-dir", "nowhere", SAMPLE), "nowhere");
    assert_refused(ARGS("report", "--output", "link", SAMPLE), "replace its own capture");
    assert_refused(ARGS("report", "--output", "none/a.txt", SAMPLE), "Cannot write “none/a.txt”");
    assert_refused(ARGS("report"), "Give one capture.");
    assert_refused(ARGS("diff", SAMPLE, "cut"), "cut short");
    assert_refused(ARGS("frob"), "is not a command");
}

static void test_failed_save_keeps_the_old_file(void)
{
    save(made_up_sample(LS_PROFILE_MEMORY), SAMPLE);
    scratch_write("a.json", "old");
    g_autofree char *out = scratch_shell(125, "ulimit -f 1; $CLI report -o a.json " SAMPLE " 2>&1");
    cli_assert_contains(out, "File too large");
    assert_prints("cat a.json", "old");
    g_assert_cmpuint(scratch_count_files(), ==, 2);
    g_free(scratch_shell(125, "$CLI report " SAMPLE " >/dev/full"));
}

static void test_special_outputs_stay(void)
{
    save(made_up_sample(LS_PROFILE_TIME), SAMPLE);
    assert_prints("{ echo before; $CLI report -o /dev/stdout " SAMPLE
                  "; echo after; } >log; sed -n '1p;2p;$p' log",
                  "before\nThe busiest function is entry_new, with 72% of 8317 samples.\nafter\n");
    assert_prints(
        "mkfifo pipe; $CLI report -o pipe " SAMPLE " & grep -c busiest pipe; wait $! && test -p pipe", "1\n");
    assert_prints("echo old >real; chmod 640 real; ln -s real link; $CLI report -o link " SAMPLE
                  " && test -L link && stat -c %a real && grep -c busiest real",
                  "640\n1\n");
}

static void save_leak(const char *name, guint64 bytes, gboolean complete)
{
    LsSnapshot *snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "demo");
    made_up_check(process)->complete = complete;
    if (bytes)
        made_up_leak(process, LS_VERDICT_LOST, made_up_stack(snapshot, process, "main@a.c:1 > make@a.c:9"),
                     bytes, 1);
    save(snapshot, name);
}

static void assert_diff(const char *old_run, const char *new_run, int status, const char *words)
{
    g_autoptr(CliRun) run = cli_call(ARGS("diff", old_run, new_run));
    cli_assert_status(run, status);
    cli_assert_contains(run->out, words);
}

static void test_diff(void)
{
    save_leak("clean", 0, TRUE);
    save_leak("small", 8, TRUE);
    save_leak("large", 80, TRUE);
    save_leak("blind", 0, FALSE);
    assert_diff("clean", "small", 23,
                "New: 8 bytes in 1 block, allocated in make (a.c:9)\n    > make  a.c:9\n");
    assert_diff("small", "large", 23, "Grown: from 8 bytes in 1 block to 80 bytes in 1 block");
    assert_diff("large", "small", 0, "Shrunk  80 bytes  8 bytes  make (a.c:9)");
    assert_diff("small", "small", 0, "1 leak is unchanged.");
    assert_diff("small", "clean", 0, "and 1 is fixed.");
    assert_diff("small", "blind", 125, "not fully checked");
    assert_diff("blind", "small", 125, "may be old");
}

static void test_options_for_captures(void)
{
    save_leak("clean", 0, TRUE);
    save_leak("small", 8, TRUE);
    scratch_write("make.supp", "leak:make\n");
    assert_prints("$CLI report --skip-funcs make small | head -1",
                  "Memory was lost: 8 bytes in 1 block, from main (a.c:1).\n");
    assert_prints("grep New: <($CLI diff --skip-funcs make clean small)",
                  "New: 8 bytes in 1 block, allocated in main (a.c:1)\n");
    assert_prints("cat make.supp | $CLI diff --suppressions /dev/stdin clean small | head -1",
                  "No leak is new or has grown.\n");
    assert_refused(ARGS("report", "--skip-funcs", "/(/", "small"), "Cannot skip");
    assert_refused(ARGS("diff", "--suppressions", "none", "clean", "small"), "Cannot read the suppressions");

    build_orders();
    scratch_write("lose.supp", "leak:^lose$\n");
    g_free(scratch_shell(23, "$CLI run -o a.leakscope -- ./orders lose more </dev/null 2>&1"));
    g_autoptr(CliRun) run =
        cli_call(ARGS("report", "--format", "json", "--suppressions", "lose.supp", "a.leakscope"));
    cli_assert_total(run->process, "suppressed", 46, 2);
    cli_assert_total(run->process, "indirect", 0, 0);
    cli_assert_total(run->process, "lost", 72, 1);
    g_assert_cmpuint(cli_length(run->process, "checks.0.leaks"), ==, 2);
}

/* As when the baseline is of a release that did not know such wrappers. */
static void test_diff_with_a_new_wrapper(void)
{
    for (LsFunctionKind kind = LS_FUNCTION_PLAIN; kind <= LS_FUNCTION_ALLOCATOR;
         kind += LS_FUNCTION_ALLOCATOR) {
        LsSnapshot *snapshot = made_up_snapshot();
        LsProcess *process = made_up_process(snapshot, "demo");
        made_up_check(process);
        LsStackId stack = made_up_stack(snapshot, process, "main@a.c:1 > my_alloc@a.c:9");
        made_up_leak(process, LS_VERDICT_LOST, stack, 8, 1);
        g_autoptr(GPtrArray) frames = ls_stack_frames(snapshot->symbols, process->stacks, stack);
        ((LsFrame *)frames->pdata[0])->kind = kind;
        save(snapshot, kind == LS_FUNCTION_PLAIN ? "old" : "new");
    }
    assert_prints("$CLI report new | grep -c 'from main'", "1\n");
    assert_diff("old", "new", 0, "1 leak is unchanged.");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/report/json", test_json);
    scratch_add_test("/report/json-of-very-many-stacks", test_json_of_very_many_stacks);
    scratch_add_test("/report/format-1-opens", test_format_1_opens);
    scratch_add_test("/report/html", test_html);
    scratch_add_test("/report/valgrind-xml", test_valgrind_xml);
    scratch_add_test("/report/sarif", test_sarif);
    scratch_add_test("/report/massif", test_massif);
    scratch_add_test("/report/folded", test_folded);
    scratch_add_test("/report/bad-input", test_bad_input);
    scratch_add_test("/report/failed-save-keeps-the-old-file", test_failed_save_keeps_the_old_file);
    scratch_add_test("/report/special-outputs-stay", test_special_outputs_stay);
    scratch_add_test("/report/diff", test_diff);
    scratch_add_test("/report/options-for-captures", test_options_for_captures);
    scratch_add_test("/report/diff-with-a-new-wrapper", test_diff_with_a_new_wrapper);
    return g_test_run();
}
