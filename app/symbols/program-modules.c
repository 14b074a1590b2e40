#include "symbols/program-modules.h"

#include <string.h>

/* "ls" would claim too many libraries. */
enum { SHORTEST_NAME = 3 };

/* "gimp" for gimp-2.10, and "soffice" for soffice.bin. NULL for a library or an interpreter. */
static char *name_program(const LsModule *module)
{
    static const char *const interpreters[] = {"gjs-console", "guile",  "java", "lua", "luajit",
                                               "node",        "nodejs", "perl", "php", "python",
                                               "ruby",        "tclsh",  "wish", NULL};
    if (!module->system || module->path[0] != '/' || strstr(basename(module->path), ".so"))
        return NULL;
    g_autofree char *name = g_ascii_strdown(basename(module->path), -1);
    gsize length = strlen(name);
    if (g_str_has_suffix(name, ".bin") || g_str_has_suffix(name, "-bin"))
        length -= strlen(".bin");
    while (length && strchr("0123456789.-", name[length - 1]))
        length--;
    name[length] = '\0';
    return g_strv_contains(interpreters, name) ? NULL : g_steal_pointer(&name);
}

/* Such as /usr/lib/libreoffice/program, but not /usr/lib or /usr/lib/x86_64-linux-gnu. */
static gboolean is_private_folder(const char *folder)
{
    return g_str_has_prefix(folder, "/usr/lib") && strchr(folder + strlen("/usr/lib"), '/') &&
           !strstr(basename(folder), "-linux-");
}

static void add_libraries(const LsSymbols *symbols, const LsModule *program, const char *name, guint8 *flags)
{
    g_autofree char *prefix = g_strconcat("lib", name, NULL),
                    *named_folder = g_strconcat("/", name, "/", NULL);
    g_autofree char *folder = g_path_get_dirname(program->path), *beside = g_strconcat(folder, "/", NULL);
    gboolean is_private = is_private_folder(folder), is_telling = strlen(name) >= SHORTEST_NAME;
    for (guint i = 0; i < symbols->modules->len; i++) {
        const char *path = g_array_index(symbols->modules, LsModule, i).path;
        flags[i] |= (is_private && g_str_has_prefix(path, beside)) ||
                    (is_telling && (g_ascii_strncasecmp(basename(path), prefix, strlen(prefix)) == 0 ||
                                    strstr(path, named_folder)));
    }
}

guint8 *ls_find_program_modules(const LsSymbols *symbols)
{
    /* Bounds the work for a capture that lists any number of programs. */
    guint programs_left = 256;
    guint8 *flags = g_new0(guint8, symbols->modules->len + 1);
    for (guint i = 0; i < symbols->modules->len && programs_left; i++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, i);
        g_autofree char *name = name_program(module);
        if (!name)
            continue;
        flags[i] = TRUE;
        add_libraries(symbols, module, name, flags);
        programs_left--;
    }
    return flags;
}
