#include "scratch.h"

#include <glib/gstdio.h>
#include <sys/wait.h>

void scratch_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, NULL);
    g_setenv("CLI", cli_path(), TRUE);
}

static void run_in_folder(gconstpointer test)
{
    g_autofree char *folder = g_dir_make_tmp("leakscope-scratch-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    ((GTestFunc)test)();
    g_assert_cmpint(g_chdir("/"), ==, 0);
    g_assert_true(g_spawn_sync(NULL, (char **)ARGS("rm", "-r", "--", folder), NULL, G_SPAWN_SEARCH_PATH, NULL,
                               NULL, NULL, NULL, NULL, NULL));
}

void scratch_add_test(const char *path, GTestFunc test)
{
    g_test_add_data_func(path, (gconstpointer)test, run_in_folder);
}

char *scratch_read(const char *name)
{
    char *text = NULL;
    g_autoptr(GError) error = NULL;
    g_file_get_contents(name, &text, NULL, &error);
    g_assert_no_error(error);
    return text;
}

void scratch_write(const char *name, const char *text)
{
    g_assert_true(g_file_set_contents(name, text, -1, NULL));
}

guint scratch_count_files(void)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    guint count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

char *scratch_shell(int status, const char *script)
{
    char *out = NULL;
    g_autofree char *err = NULL;
    int result = 0;
    g_assert_true(g_spawn_sync(NULL, (char **)ARGS("bash", "-o", "pipefail", "-c", script), NULL,
                               G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, &result, NULL));
    if (!WIFEXITED(result) || WEXITSTATUS(result) != status)
        g_error("“%s” ended with %d, and not %d:\n%s%s", script, WEXITSTATUS(result), status, out, err);
    return out;
}

void assert_refused(const char *const *arguments, const char *words)
{
    g_autoptr(CliRun) run = cli_call(arguments);
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, words);
    g_assert_cmpstr(run->out, ==, "");
}

void scratch_build_orders(void)
{
    g_free(scratch_shell(0, "cp \"$G_TEST_SRCDIR/cli/programs/orders.c\" . && cc -g -O0 orders.c -o orders"));
}

void assert_prints(const char *script, const char *expected)
{
    g_autofree char *out = scratch_shell(0, script);
    g_assert_cmpstr(out, ==, expected);
}
