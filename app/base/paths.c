#include "base/paths.h"

#include "base/error.h"
#include "build-folder.h"
#include "config.h"

#include <glib/gi18n.h>
#include <locale.h>

/* NULL unless the executable is in a folder that is named like the configured one, such as "bin". */
static char *relocate(const char *actual_bindir, const char *installed)
{
    g_autoptr(GString) path = g_string_new(actual_bindir);
    g_autofree char *common = g_strdup(LS_BINDIR "/");
    while (!g_str_has_prefix(installed, common)) {
        common[strlen(common) - 1] = '\0';
        strrchr(common, '/')[1] = '\0';
        g_string_append(path, "/..");
    }
    if (!g_str_has_suffix(actual_bindir, &LS_BINDIR[strlen(common) - 1]))
        return NULL;
    return g_canonicalize_filename(installed + strlen(common), path->str);
}

/* Nothing is searched for: whoever may write to a folder above ours must not choose what gets preloaded. */
char *ls_own_path(const char *in_build, const char *installed)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    if (!executable)
        return g_strdup(installed);
    g_autofree char *folder = g_path_get_dirname(executable);
    g_autofree char *relocated = relocate(folder, installed);
    if (relocated && g_file_test(relocated, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&relocated);
    if (g_str_has_prefix(executable, LS_BUILD_FOLDER "/"))
        return g_build_filename(LS_BUILD_FOLDER, in_build, NULL);
    return g_strdup(installed);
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
