#include "support/scratch.h"

#include <glib/gstdio.h>
#include <sys/wait.h>

typedef struct {
    GTestDataFunc test;
    gconstpointer data;
} Case;

static void run_in_folder(gconstpointer data)
{
    const Case *test_case = data;
    g_autofree char *before = g_get_current_dir();
    g_autofree char *folder = g_dir_make_tmp("leakscope-scratch-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_assert_no_errno(g_chdir(folder));
    test_case->test(test_case->data);
    g_assert_no_errno(g_chdir(before));
    g_free(scratch_spawn(0, ARGS("rm", "-r", "--", folder)));
}

void scratch_add_data_test(const char *path, GTestDataFunc test, gconstpointer data)
{
    /* Kept to the end, as GLib frees only the data of the cases that it runs. */
    static GSList *cases;
    cases = g_slist_prepend(cases, g_memdup2(&(Case){test, data}, sizeof(Case)));
    g_test_add_data_func(path, cases->data, run_in_folder);
}

static void run_without_data(gconstpointer test)
{
    ((GTestFunc)test)();
}

void scratch_add_test(const char *path, GTestFunc test)
{
    scratch_add_data_test(path, run_without_data, (gconstpointer)test);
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

char *scratch_spawn(int status, const char *const *command)
{
    char *out = NULL;
    g_autofree char *err = NULL;
    int result = 0;
    g_autoptr(GError) error = NULL;
    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, &result, &error);
    g_assert_no_error(error);
    if (!WIFEXITED(result) || WEXITSTATUS(result) != status)
        g_error("“%s” ended with the wait status %#x, and not the exit status %d:\n%s%s",
                g_strjoinv(" ", (char **)command), result, status, out, err);
    return out;
}

char *scratch_shell(int status, const char *script)
{
    g_autofree char *cli = g_strconcat("CLI=", cli_path(), NULL);
    return scratch_spawn(status, ARGS("env", cli, "bash", "-o", "pipefail", "-c", script));
}
