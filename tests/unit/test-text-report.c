#include "analysis/outcome.h"
#include "snapshot/wording.h"
#include "support/capture-bytes.h"
#include "support/cli-run.h"
#include "support/made-up.h"

#include <signal.h>

/* Takes the text. */
static void assert_text(char *text, const char *expected)
{
    g_assert_cmpstr(text, ==, expected);
    g_free(text);
}

static guint count_lines(const char *text)
{
    guint count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void test_safe_text(void)
{
    assert_text(ls_text_safe("größe\033[2J\n\xff\xc2\x9b"), "größe\\x1b[2J\\x0a\uFFFD\\u009b");
    assert_text(ls_text_shorten("ääääääääääöööööööööö", 12), "äääää...öööö");
    assert_text(ls_format_command((char *[]){"sh", "-c", "echo hi", "", NULL}), "sh -c 'echo hi' ''");
    assert_text(ls_format_amount((LsAmount){1200000, 1}), "1.2 MB in 1 block");
    assert_text(ls_format_duration(3725), "1:02:05");
    assert_text(ls_format_process_state(&(LsProcessStatus){.state = LS_PROCESS_KILLED, .status = SIGSEGV}),
                "killed by SIGSEGV");
}

static void test_sample(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_MEMORY);
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    g_assert_true(strstr(text, "Memory was lost: 1.2 MB") < strchr(text, '\n'));
    cli_assert_contains(text, "    > parse_header    http.c:118\n      handle_request  server.c:77\n");
    cli_assert_contains(text, "Lost with it: 90.0 kB in 300 blocks.");
    cli_assert_contains(text, "2.6 kB       4  fontconfig-configuration");
    cli_assert_contains(text, "Held by:\n    cache\n    -> 1 block from cache_new (cache.c:28)\n");
    cli_assert_contains(text, "12.0 MB   60000      60000 blocks from entry_new");
    cli_assert_contains(text, "Detach the debugger.");
    cli_assert_contains(text, "/usr/bin/sort  stripped");
    g_assert_null(strchr(text, '\033'));
}

static void test_copied_leak(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "demo");
    made_up_check(process);
    const LsLeak *leak =
        made_up_leak(process, LS_VERDICT_LOST,
                     made_up_stack(snapshot, process, "... > run@/src/a.c:4 > +make@/src/a.c:9"), 24, 2);
    assert_text(ls_report_leak_text(snapshot, process, leak),
                "Lost: 24 bytes in 2 blocks, allocated in make (a.c:9)\n"
                "    > make  /src/a.c:9\n"
                "      run   /src/a.c:4\n"
                "      ... the outer frames were not recorded\n");
}

static void test_both_ends_of_a_deep_library_stack(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "demo");
    g_autoptr(GString) stack = g_string_new("main@/src/a.c:4");
    for (int depth = 0; depth < 10; depth++)
        g_string_append_printf(stack, " > lib%d@?@/usr/lib/l.so", depth);
    made_up_check(process);
    made_up_leak(process, LS_VERDICT_LOST, made_up_stack(snapshot, process, stack->str), 24, 1);
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    cli_assert_contains(
        text, "      lib9  l.so\n      lib8  l.so\n      lib7  l.so\n      lib6  l.so\n"
              "      ... 4 more frames\n      lib1  l.so\n      lib0  l.so\n    > main  /src/a.c:4\n");
}

static void test_length_is_bounded(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_large(12);
    LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    for (guint i = 0; i < process->buckets->len; i++)
        made_up_leak(process, LS_VERDICT_LOST, g_array_index(process->buckets, LsBucket, i).stack, 16, 1);
    for (guint i = 0; i < 3000; i++) {
        LsProcess *child = made_up_process(snapshot, "child");
        child->status.forked = TRUE;
        made_up_check(child);
    }
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    g_assert_cmpuint(count_lines(text), <, 250);
    cli_assert_contains(text, "from 4081 more stacks");
    cli_assert_contains(text, "3000 more processes lost nothing.");
}

static void test_incomplete_is_never_clean(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsCheck *check = made_up_check(made_up_process(snapshot, "demo"));
    check->complete = FALSE;
    g_ptr_array_add(check->blind_spots, g_strdup("A thread could not be stopped."));
    const LsFormat formats[] = {LS_FORMAT_TEXT, LS_FORMAT_JSON, LS_FORMAT_HTML, LS_FORMAT_VALGRIND_XML};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *text = report_to_text(snapshot, formats[i]);
        cli_assert_contains(text, "A thread could not be stopped.");
        g_assert_null(strstr(text, "No leaks"));
        g_assert_null(strstr(text, "Lost"));
    }
}

static void test_accesses(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_ACCESS);
    g_autofree char *exact = report_to_text(snapshot, LS_FORMAT_TEXT);
    cli_assert_contains(exact, "never touched  cache_new (cache.c:28)");
    ((LsProcess *)g_ptr_array_index(snapshot->processes, 0))->instrumented = FALSE;
    g_autofree char *partial = report_to_text(snapshot, LS_FORMAT_TEXT);
    cli_assert_contains(partial, "only accesses through memcpy");
    g_assert_null(strstr(partial, "touched"));
}

static void test_exit_status(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *program = made_up_process(snapshot, "demo"), *tool = made_up_process(snapshot, "sort");
    tool->status.bystander = TRUE;
    g_assert_cmpint(ls_snapshot_judge(snapshot, 0), ==, LS_EXIT_FAILED);
    made_up_check(program)->trigger = LS_TRIGGER_SCHEDULE;
    g_assert_cmpint(ls_snapshot_judge(snapshot, 0), ==, LS_EXIT_FAILED);
    made_up_check(program)->complete = FALSE;
    g_assert_cmpint(ls_snapshot_judge(snapshot, 0), ==, LS_EXIT_FAILED);
    made_up_check(program);
    g_assert_cmpint(ls_snapshot_judge(snapshot, 0), ==, 0);

    made_up_check(tool);
    made_up_leak(tool, LS_VERDICT_LOST, made_up_stack(snapshot, tool, "main"), 8, 1);
    made_up_leak(program, LS_VERDICT_POSSIBLE, made_up_stack(snapshot, program, "main"), 8, 1);
    g_assert_cmpint(ls_snapshot_judge(snapshot, 0), ==, 0);
    program->problem = g_strdup("It closed the connection.");
    g_assert_cmpint(ls_snapshot_judge(snapshot, 0), ==, LS_EXIT_FAILED);
    tool->status.bystander = FALSE;
    g_assert_cmpint(ls_snapshot_judge(snapshot, 0), ==, LS_EXIT_LOST);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text-report/safe-text", test_safe_text);
    g_test_add_func("/text-report/sample", test_sample);
    g_test_add_func("/text-report/copied-leak", test_copied_leak);
    g_test_add_func("/text-report/deep-library-stack", test_both_ends_of_a_deep_library_stack);
    g_test_add_func("/text-report/length-is-bounded", test_length_is_bounded);
    g_test_add_func("/text-report/incomplete-is-never-clean", test_incomplete_is_never_clean);
    g_test_add_func("/text-report/accesses", test_accesses);
    g_test_add_func("/text-report/exit-status", test_exit_status);
    return g_test_run();
}
