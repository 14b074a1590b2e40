#include "record/same-program.h"

#include "base/error.h"
#include "base/text-safe.h"
#include "record/program-file.h"
#include "symbols/elf-file.h"

#include <glib/gi18n.h>
#include <stdlib.h>

static gboolean is_same_build(const LsModule *module, const LsElfFile *file)
{
    return g_strcmp0(module->build_id, file->build_id) == 0 &&
           (file->build_id || module->modified == file->status.st_mtime);
}

/* A script is known only as an argument of its interpreter. */
static gboolean ran_script(const LsProcess *process, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (char **word = process->command; word && *word; word++) {
        g_autofree char *other = g_path_get_basename(*word);
        if (g_str_equal(name, other))
            return TRUE;
    }
    return FALSE;
}

static gboolean ran(const LsSnapshot *run, const char *path)
{
    g_autoptr(LsElfFile) file = ls_elf_file_open(path);
    g_autofree char *real_path = realpath(path, NULL);
    for (guint i = 0; i < run->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(run->processes, i);
        if (file ? g_strcmp0(process->executable, real_path) == 0 : ran_script(process, path))
            return TRUE;
    }
    /* It may have been moved or copied. */
    for (guint i = 0; file && file->build_id && i < run->symbols->modules->len; i++) {
        if (is_same_build(&g_array_index(run->symbols->modules, LsModule, i), file))
            return TRUE;
    }
    return FALSE;
}

static const LsModule *find_rebuilt(const LsSymbols *symbols)
{
    for (guint i = 0; i < symbols->modules->len; i++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, i);
        g_autoptr(LsElfFile) file = module->system ? NULL : ls_elf_file_open(module->path);
        if (file && !is_same_build(module, file))
            return module;
    }
    return NULL;
}

gboolean ls_check_same_program(const LsSnapshot *run, const char *name, const char *directory,
                               const char *search_path, GError **error)
{
    g_autofree char *path = ls_program_find(name, directory, search_path, error);
    if (!path)
        return FALSE;
    if (!ran(run, path)) {
        const LsProcess *first = g_ptr_array_index(run->processes, 0);
        g_autofree char *given = ls_text_safe(name), *recorded = ls_text_safe(first->executable);
        g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                    _("The results are of %s, and %s is another program or another build. Record a new run."),
                    recorded, given);
        return FALSE;
    }
    const LsModule *rebuilt = find_rebuilt(run->symbols);
    if (rebuilt) {
        g_autofree char *safe = ls_text_safe(rebuilt->path);
        g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                    _("%s has been rebuilt since the results were recorded. Record a new run."), safe);
    }
    return !rebuilt;
}
