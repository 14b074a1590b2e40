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
    assert_text(ls_format_count(9999), "9999");
    assert_text(ls_format_count(123456789), "123,456,789");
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
    cli_assert_contains(text, "12.0 MB  60,000      60,000 blocks from entry_new");
    cli_assert_contains(text, "Detach the debugger.");
    cli_assert_contains(text, "which does not set the exit status: sort\n");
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
    g_assert_cmpuint(count_lines(text), <, 40);
    cli_assert_contains(text, "Lost: 32.8 kB in 2048 blocks, allocated in");
    cli_assert_contains(text, "2047 more stacks lead here");
}

static LsProcess *add_leaky(LsSnapshot *snapshot, const char *command, const char *stack, guint64 bytes)
{
    LsProcess *process = made_up_process(snapshot, command);
    made_up_check(process);
    made_up_leak(process, LS_VERDICT_LOST, made_up_stack(snapshot, process, stack), bytes, 1);
    return process;
}

static void test_leaks_are_merged(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    add_leaky(snapshot, "sort", "main@@/usr/bin/sort", 9000)->status.bystander = TRUE;
    add_leaky(snapshot, "t/one", "main@one.c:1@/t/one > make@a.c:9@/t/one", 10);
    add_leaky(snapshot, "t/one", "main@one.c:1@/t/one > make@a.c:9@/t/one", 10);
    add_leaky(snapshot, "/bin/ld.so --preload p t/two -v", "main@two.c:2@/t/two > make@a.c:9@/t/two", 30);
    add_leaky(snapshot, "t/three", "main@three.c:3 > make@a.c:10", 40);
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    cli_assert_contains(
        text, "Memory was lost in 4 processes: 90 bytes in 4 blocks, led by make (a.c:9) with 50 bytes.\n\n"
              "Lost: 50 bytes in 3 blocks, allocated in make (a.c:9)\n"
              "    > make  a.c:9\n"
              "      main  two.c:2\n"
              "  1 more stack leads here, through: main (one.c:1)\n"
              "  In 3 processes: two -v, 2 × one\n\n"
              "Lost: 40 bytes in 1 block, allocated in make (a.c:10)\n");
    cli_assert_contains(text, "\nSystem tools lost 9.0 kB, which does not set the exit status: sort\n");
    g_assert_null(strstr(text, "=="));
}

static void test_different_drops_stay_apart(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "demo");
    made_up_check(process);
    const char *const drops[] = {"drop@b.c:1", "drop@b.c:2", "drop@b.c:1", NULL};
    for (guint i = 0; i < G_N_ELEMENTS(drops); i++) {
        g_autofree char *path = g_strdup_printf("main@a.c:%u > make@a.c:9", i + 1);
        LsStackId stack = made_up_stack(snapshot, process, path);
        made_up_leak(process, LS_VERDICT_LOST, stack, 8 >> i, 1);
        if (drops[i])
            made_up_step(snapshot, made_up_explanation(snapshot, process, stack),
                         (LsStep){.kind = LS_STEP_DISCARDED}, drops[i]);
    }
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    cli_assert_contains(text, "Lost: 11 bytes in 3 blocks, allocated in make");
    cli_assert_contains(text, "Lost: 4 bytes in 1 block, allocated in make");
}

static void test_many_sites_fit_a_screen(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "demo");
    made_up_check(process);
    for (guint line = 100; line > 0; line--) {
        g_autofree char *stack = g_strdup_printf("main@a.c:1 > run@a.c:2 > load@a.c:3 > make@b.c:%u", line);
        made_up_leak(process, LS_VERDICT_LOST, made_up_stack(snapshot, process, stack), line, 1);
    }
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    g_assert_cmpuint(count_lines(text), <, 50);
    cli_assert_contains(text, "make (b.c:86)\nLost: 3.7 kB in 85 blocks from 85 more sites.\n");
}

static void test_clean_run_is_short(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsCheck *check = made_up_check(made_up_process(snapshot, "demo"));
    g_array_append_vals(check->retained, &(LsRetained){LS_NO_PARENT}, 1);
    check->holders_unasked = TRUE;
    g_autofree char *alone = report_to_text(snapshot, LS_FORMAT_TEXT);
    g_assert_cmpuint(count_lines(alone), ==, 2);
    made_up_check(made_up_process(snapshot, "other"));
    add_leaky(snapshot, "sort", "main@@/usr/bin/sort", 8)->status.bystander = TRUE;
    assert_text(report_to_text(snapshot, LS_FORMAT_TEXT),
                "No leaks: 2 processes were checked.\n"
                "System tools lost 8 bytes, which does not set the exit status: sort\n");

    for (guint i = 0; i < 2; i++)
        ((LsProcess *)snapshot->processes->pdata[i])->status.bystander = TRUE;
    g_autofree char *tools = report_to_text(snapshot, LS_FORMAT_TEXT);
    g_assert_true(g_str_has_prefix(tools, "No leaks of yours were found, but only system tools ran.\n"));
}

static void test_tool_that_replaced_the_shell(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *shell = made_up_process(snapshot, "sh");
    LsProcess *tool = add_leaky(snapshot, "sort", "main@@/usr/bin/sort", 8);
    shell->status.state = LS_PROCESS_REPLACED;
    shell->status.bystander = tool->status.bystander = TRUE;
    tool->status.pid = shell->status.pid;
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    cli_assert_contains(text, "\nLost: 8 bytes");
    cli_assert_contains(text, "which does not set the exit status: sort\n");
}

#define IN_VECTOR "@/usr/include/c++/12/bits/stl_vector.h:7"

static void test_standard_library_is_folded(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    add_leaky(snapshot, "demo",
              "main@a.cpp:4 > std::vector<S,std::allocator<S>>::push_back(S&&)" IN_VECTOR
              " > std::grow()" IN_VECTOR " > std::allocator<S>::allocate()" IN_VECTOR,
              8);
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT),
                    *page = report_to_text(snapshot, LS_FORMAT_HTML);
    cli_assert_contains(text,
                        ")\n      std::vector<S>::push_back  stl_vector.h:7  (+2 inner frames)\n    > main");
    cli_assert_contains(page,
                        "title=\"std::vector&lt;S,std::allocator&lt;S&gt;&gt;::push_back(S&amp;&amp;)\">"
                        "std::vector&lt;S&gt;::push_back (+2 inner frames)</summary>");
    cli_assert_contains(page, ">std::grow (stl_vector.h:7)<");
}

static void test_sarif_makes_no_link(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    add_leaky(snapshot, "demo", "main@a\\[b](c).c:4", 8);
    g_autofree char *log = report_to_text(snapshot, LS_FORMAT_SARIF);
    /* JSON doubles each backslash once more. */
    cli_assert_contains(log, "(a\\\\\\\\\\\\[b\\\\](c).c:4)");
}

static void test_incomplete_is_never_clean(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsCheck *check = made_up_check(made_up_process(snapshot, "demo"));
    check->complete = FALSE;
    g_ptr_array_add(check->blind_spots, g_strdup("A thread could not be stopped."));
    const LsFormat formats[] = {LS_FORMAT_TEXT, LS_FORMAT_JSON, LS_FORMAT_HTML, LS_FORMAT_SARIF,
                                LS_FORMAT_VALGRIND_XML};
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
    g_test_add_func("/text-report/leaks-are-merged", test_leaks_are_merged);
    g_test_add_func("/text-report/different-drops-stay-apart", test_different_drops_stay_apart);
    g_test_add_func("/text-report/many-sites-fit-a-screen", test_many_sites_fit_a_screen);
    g_test_add_func("/text-report/clean-run-is-short", test_clean_run_is_short);
    g_test_add_func("/text-report/tool-that-replaced-the-shell", test_tool_that_replaced_the_shell);
    g_test_add_func("/text-report/standard-library-is-folded", test_standard_library_is_folded);
    g_test_add_func("/text-report/sarif-makes-no-link", test_sarif_makes_no_link);
    g_test_add_func("/text-report/incomplete-is-never-clean", test_incomplete_is_never_clean);
    g_test_add_func("/text-report/accesses", test_accesses);
    g_test_add_func("/text-report/exit-status", test_exit_status);
    return g_test_run();
}
