#include "record/loader-command.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

char *ls_see_through_loader(int pid, const char *executable, char *const *command)
{
    static const char *const options_with_value[] = {
        "--argv0",         "--audit",        "--glibc-hwcaps-mask", "--glibc-hwcaps-prepend",
        "--inhibit-rpath", "--library-path", "--preload",           NULL};
    if (!g_pattern_match_simple("ld-*.so*", basename(executable)))
        return g_strdup(executable);
    char *const *word = command + 1;
    while (*word && g_str_has_prefix(*word, "--"))
        word += word[1] && g_strv_contains(options_with_value, *word) ? 2 : 1;
    if (!*word)
        return g_strdup(executable);
    g_autofree char *path =
        g_path_is_absolute(*word) ? g_strdup(*word) : g_strdup_printf("/proc/%d/cwd/%s", pid, *word);
    return realpath(path, NULL) ?: g_strdup(executable);
}
