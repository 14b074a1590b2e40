#include "names/workshop.h"

#include <glib/gstdio.h>

typedef struct {
    GTestDataFunc test;
    gconstpointer data;
} Case;

static void run_in_own_folder(gconstpointer data)
{
    const Case *test_case = data;
    g_autofree char *before = g_get_current_dir();
    g_autofree char *folder = g_dir_make_tmp("leakscope-names-XXXXXX", NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    test_case->test(test_case->data);
    g_assert_cmpint(g_chdir(before), ==, 0);
    g_autofree char *quoted = g_shell_quote(folder);
    workshop_run("rm -r %s", quoted);
}

void workshop_add(const char *path, GTestDataFunc test, gconstpointer data)
{
    Case test_case = {test, data};
    g_test_add_data_func_full(path, g_memdup2(&test_case, sizeof test_case), run_in_own_folder, g_free);
}

char *workshop_source(const char *name)
{
    return g_test_build_filename(G_TEST_DIST, "names", "programs", name, NULL);
}

char *workshop_output(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *programs = workshop_source(NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PROGRAMS", programs, TRUE);
    const char *argv[] = {"/bin/sh", "-ec", command, NULL};
    char *output = NULL;
    int status = 0;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, &status,
                      &error) ||
        !g_spawn_check_wait_status(status, &error))
        g_error("%s: %s", command, error->message);
    return output;
}

guint workshop_line(const char *name, const char *marker)
{
    g_autofree char *number = workshop_output("grep -n '@%s\\b' \"$PROGRAMS/%s\"", marker, name);
    return g_ascii_strtoull(number, NULL, 10);
}
