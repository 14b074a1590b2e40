/* The parts of the window that need no display. */
#include "command-line.h"
#include "editor.h"
#include "launch.h"
#include "source-excerpt.h"
#include "support/made-up.h"
#include "worker.h"

#include <glib/gstdio.h>

static void assert_words(char **words, const char *expected)
{
    g_autofree char *joined = g_strjoinv("|", words);
    g_assert_cmpstr(joined, ==, expected);
}

static void test_editor_arguments(void)
{
    static const char *const cases[][2] = {
        {"code --goto %f:%l", "code|--goto|/a b/%l';x.c:7"},
        {"  'my editor' +%l ", "my editor|+7|/a b/%l';x.c"},
        {"ed 100%% %x %", "ed|100%|%x|%|/a b/%l';x.c"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) words = ls_editor_arguments(cases[i][0], "/a b/%l';x.c", 7, NULL);
        assert_words(words, cases[i][1]);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(ls_editor_arguments("ed 'open", "/x.c", 1, &error));
    g_assert_error(error, G_SHELL_ERROR, G_SHELL_ERROR_BAD_QUOTING);
}

static void test_command_line(void)
{
    static const char *const cases[][2] = {
        {"leakscope --max-depth 5 prog --version -- -x", "prog|--version|--|-x"},
        {"leakscope --max-depth=5 -- -odd --help", "-odd|--help"},
        {"leakscope --max-depth 5 -- prog -- x", "prog|--|x"},
        {"leakscope --max-depth 5", ""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) argv = g_strsplit(cases[i][0], " ", 0);
        g_autoptr(LsCommandLine) line = ls_command_line_parse(argv, NULL);
        g_autoptr(LsRunOptions) options = ls_command_line_run_options(line, NULL);
        assert_words(line->operands, cases[i][1]);
        g_assert_false(line->show_version);
        g_assert_cmpuint(options->max_depth, ==, 5);
    }
}

static const char *const no_folders[] = {NULL};

static char *write_source(const char *name, const char *text)
{
    char *path = g_build_filename(g_get_user_data_dir(), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static void test_excerpt_keeps_the_compilers_lines(void)
{
    g_autofree char *path = write_source("a.c", "\ufeffone\r\ntw\ro\u2029\n\n\xff four");
    g_autoptr(LsExcerpt) excerpt = ls_excerpt_read(path, 2, NULL, no_folders);
    g_assert_cmpstr(excerpt->text, ==, "one\ntwo \n\n\ufffd four");
    g_assert_cmpuint(excerpt->last_line, ==, 4);
}

static void test_excerpt_of_a_long_file(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int line = 1; line <= 9000; line++)
        g_string_append_printf(text, "%d\n", line);
    g_autofree char *path = write_source("long.c", text->str);
    g_autoptr(LsExcerpt) excerpt = ls_excerpt_read(path, 5000, NULL, no_folders);
    g_assert_cmpuint(excerpt->first_line, ==, 3500);
    g_assert_cmpuint(excerpt->last_line, ==, 6500);
    g_assert_true(g_str_has_prefix(excerpt->text, "3500\n") && g_str_has_suffix(excerpt->text, "\n6500"));
}

static void test_excerpt_prefers_the_longest_tail(void)
{
    g_free(write_source("first/util.c", "wrong"));
    g_free(write_source("second/net/util.c", "right"));
    g_autofree char *first = g_build_filename(g_get_user_data_dir(), "first", NULL);
    g_autofree char *second = g_build_filename(g_get_user_data_dir(), "second", NULL);
    g_autoptr(LsExcerpt) moved =
        ls_excerpt_read("/gone/net/util.c", 1, NULL, (const char *const[]){first, second, NULL});
    g_assert_cmpstr(moved->text, ==, "right");
    g_autoptr(LsExcerpt) relative = ls_excerpt_read("net/util.c", 1, second, no_folders);
    g_assert_cmpstr(relative->text, ==, "right");
    g_assert_null(ls_excerpt_read("/gone/util.c", 1, first, no_folders));
    g_assert_null(ls_excerpt_read("/dev/zero", 1, NULL, no_folders));
}

static gpointer echo(LsAnalysis *analysis, gpointer input)
{
    return g_strdup(input);
}

static void note(gpointer log, LsAnalysis *analysis, gpointer result)
{
    g_string_append(log, result);
    g_free(result);
}

static void test_worker_drops_only_what_is_stale(void)
{
    static const LsJob job = {echo, note, g_free, g_free};
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(LsState) state = ls_state_new();
    LsWorker *worker = ls_worker_new(state, &job, log);
    for (const char *name = "abc"; *name; name++)
        ls_worker_request(worker, g_strndup(name, 1));
    while (ls_worker_is_busy(worker))
        g_main_context_iteration(NULL, TRUE);
    ls_worker_request(worker, g_strdup("d"));
    ls_state_clear(state);
    ls_worker_request(worker, g_strdup("e"));
    while (ls_worker_is_busy(worker))
        g_main_context_iteration(NULL, TRUE);
    g_assert_cmpstr(log->str, ==, "ace");
    ls_worker_free(worker);
}

static void test_state_shows_the_latest_choice(void)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(LS_PROFILE_MEMORY);
    g_autoptr(LsState) state = ls_state_new();
    ls_state_show_capture(state, snapshot);
    while (!ls_state_get_analysis(state))
        g_main_context_iteration(NULL, TRUE);
    g_assert_cmpuint(ls_state_get_analysis(state)->process->status.id, ==, 1);

    ls_state_choose_process(state, 2);
    ls_state_choose_process(state, 4);
    ls_state_set_skip(state, (const char *const[]){"parse_header", NULL});
    while (!ls_state_get_analysis(state)->snapshot->skip[0])
        g_main_context_iteration(NULL, TRUE);
    g_assert_cmpuint(ls_state_get_analysis(state)->process->status.id, ==, 4);
    g_assert_null(snapshot->skip[0]);
}

static void test_command_title(void)
{
    g_autofree char *title = ls_command_title((char *[]){"/opt/bin/server", "two words", NULL});
    g_assert_cmpstr(title, ==, "server 'two words'");
    g_autofree char *of_dropped_process = ls_command_title(NULL);
    g_assert_cmpstr(of_dropped_process, ==, "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/editor/arguments", test_editor_arguments);
    g_test_add_func("/command-line/operands", test_command_line);
    g_test_add_func("/launch/title", test_command_title);
    g_test_add_func("/excerpt/lines", test_excerpt_keeps_the_compilers_lines);
    g_test_add_func("/excerpt/long-file", test_excerpt_of_a_long_file);
    g_test_add_func("/excerpt/folders", test_excerpt_prefers_the_longest_tail);
    g_test_add_func("/worker/stale", test_worker_drops_only_what_is_stale);
    g_test_add_func("/state/choice", test_state_shows_the_latest_choice);
    return g_test_run();
}
