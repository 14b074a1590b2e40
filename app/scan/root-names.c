#include "scan/root-names.h"

#include <glib/gi18n.h>

struct LsRootNamer {
    const LsScan *scan;
    LsSymbolizer *symbolizer;
    GHashTable *module_numbers; /* LsMappedModule to the symbolizer's number */
};

LsRootNamer *ls_root_namer_new(const LsScan *scan, LsSymbolizer *symbolizer)
{
    LsRootNamer *namer = g_new(LsRootNamer, 1);
    *namer = (LsRootNamer){scan, symbolizer, g_hash_table_new(NULL, NULL)};
    return namer;
}

void ls_root_namer_free(LsRootNamer *namer)
{
    g_hash_table_unref(namer->module_numbers);
    g_free(namer);
}

static guint32 number_of(LsRootNamer *namer, const LsMappedModule *module)
{
    gpointer number;
    if (!g_hash_table_lookup_extended(namer->module_numbers, module, NULL, &number)) {
        number = GUINT_TO_POINTER(
            ls_symbolizer_add_module(namer->symbolizer, module->path, NULL, module->build_id));
        g_hash_table_insert(namer->module_numbers, (gpointer)module, number);
    }
    return GPOINTER_TO_UINT(number);
}

static char *name_global(LsRootNamer *namer, guint64 source)
{
    const LsMappedModule *module = ls_ranges_find(namer->scan->areas->modules, source);
    char *variable =
        ls_symbolizer_name_variable(namer->symbolizer, number_of(namer, module), source - module->bias);
    if (variable)
        return variable;
    g_autofree char *file = g_path_get_basename(module->path);
    return g_strdup_printf(_("a variable of %s"), file);
}

char *ls_root_namer_name(const LsRoot *root, guint64 source, gpointer data)
{
    switch (root->kind) {
    case LS_HOLDER_GLOBAL:
        return name_global(data, source);
    case LS_HOLDER_STACK:
        return g_strdup_printf(_("the stack of thread %d"), root->tid);
    case LS_HOLDER_REGISTER:
        return g_strdup_printf(_("a register of thread %d"), root->tid);
    case LS_HOLDER_THREAD_LOCAL:
        return g_strdup_printf(_("thread-local data of thread %d"), root->tid);
    default:
        if (root->end == 0)
            return g_strdup(_("an epoll instance"));
        return g_strdup_printf(_("memory mapped at %p"), GSIZE_TO_POINTER(root->start));
    }
}
