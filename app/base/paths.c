#include "base/paths.h"

#include "base/error.h"
#include "config.h"

#include <glib/gi18n.h>
#include <locale.h>

static char *find_build_folder(const char *start)
{
    g_autofree char *folder = g_strdup(start);
    while (!g_str_equal(folder, "/")) {
        g_autofree char *marker = g_build_filename(folder, "preload", "libleakscope-preload.so", NULL);
        if (g_file_test(marker, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
        g_autofree char *child = folder;
        folder = g_path_get_dirname(child);
    }
    return NULL;
}

static char *relocate(const char *actual_bindir, const char *installed)
{
    g_autoptr(GString) path = g_string_new(actual_bindir);
    g_autofree char *common = g_strdup(LS_BINDIR "/");
    while (!g_str_has_prefix(installed, common)) {
        common[strlen(common) - 1] = '\0';
        strrchr(common, '/')[1] = '\0';
        g_string_append(path, "/..");
    }
    return g_canonicalize_filename(installed + strlen(common), path->str);
}

char *ls_own_path(const char *in_build, const char *installed)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    if (!executable)
        return g_strdup(installed);
    g_autofree char *folder = g_path_get_dirname(executable);
    g_autofree char *relocated = relocate(folder, installed);
    if (g_file_test(relocated, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&relocated);
    g_autofree char *build = find_build_folder(folder);
    return build ? g_build_filename(build, in_build, NULL) : g_strdup(installed);
}

char *ls_find_own_file(const char *in_build, const char *installed, GError **error)
{
    g_autofree char *path = ls_own_path(in_build, installed);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    g_autofree char *shown = g_filename_display_name(path);
    g_set_error(error, LS_ERROR, LS_ERROR_FAILED, _("%s is missing. Install Leakscope again."), shown);
    return NULL;
}

void ls_init_locale(void)
{
    g_autofree char *translations = ls_own_path("po", LS_LOCALEDIR);
    setlocale(LC_ALL, "");
    bindtextdomain(GETTEXT_PACKAGE, translations);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    textdomain(GETTEXT_PACKAGE);
}
