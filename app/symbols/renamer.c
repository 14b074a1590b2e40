#include "symbols/renamer.h"

#include "base/shared.h"
#include "symbols/module-names.h"
#include "symbols/symbolizer.h"

typedef struct {
    LsModuleNames *names;
    GHashTable *numbers; /* offset -> its location's number in the renamer's table, + 1 */
} Module;

struct LsRenamer {
    GMutex lock;
    LsDebugSearch *search;
    GHashTable *modules; /* Module, by build and path */
    LsSymbols *table;    /* all that it has named, without modules */
};

static void free_module(gpointer data)
{
    Module *module = data;
    ls_module_names_free(module->names);
    g_hash_table_unref(module->numbers);
    g_free(module);
}

LsRenamer *ls_renamer_new(const char *const *debug_dirs)
{
    LsRenamer *renamer = g_atomic_rc_box_new0(LsRenamer);
    g_mutex_init(&renamer->lock);
    renamer->search = ls_debug_search_new(debug_dirs);
    renamer->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module);
    renamer->table = ls_symbols_new();
    return renamer;
}

static void clear_renamer(gpointer data)
{
    LsRenamer *renamer = data;
    g_mutex_clear(&renamer->lock);
    g_hash_table_unref(renamer->modules);
    ls_debug_search_free(renamer->search);
    ls_symbols_unref(renamer->table);
}

LS_DEFINE_REF_AND_UNREF(LsRenamer, ls_renamer, clear_renamer)

static Module *read_module(LsRenamer *renamer, const LsModule *facts)
{
    LsElfFile *file = ls_open_what_ran(facts->path, NULL, facts->build_id);
    if (file && !facts->build_id && (file->build_id || file->status.st_mtime != facts->modified))
        g_clear_pointer(&file, ls_elf_file_free);
    Module module = {ls_module_names_read(facts, file, renamer->search, FALSE), g_hash_table_new(NULL, NULL)};
    return g_memdup2(&module, sizeof module);
}

/* NULL unless better names than the module's present ones are to be had. */
static Module *find_better_names(LsRenamer *renamer, const LsModule *facts)
{
    if (facts->names == LS_NAMES_LINES)
        return NULL;
    g_autofree char *key =
        g_strdup_printf("%s %" G_GINT64_FORMAT " %s", facts->build_id ?: "", facts->modified, facts->path);
    Module *module = g_hash_table_lookup(renamer->modules, key);
    if (!module) {
        module = read_module(renamer, facts);
        g_hash_table_insert(renamer->modules, g_steal_pointer(&key), module);
    }
    return module->names->quality < MIN(facts->names, LS_NAMES_MISSING) ? module : NULL;
}

static LsLocation name_location(LsRenamer *renamer, Module *module, const LsLocation *old)
{
    gpointer offset = GSIZE_TO_POINTER(old->offset);
    if (!g_hash_table_contains(module->numbers, offset)) {
        ls_module_names_append_location(module->names, renamer->table, LS_NO_MODULE, old->offset);
        g_hash_table_insert(module->numbers, offset, GUINT_TO_POINTER(renamer->table->locations->len));
    }
    LsLocation location = *ls_symbols_location(
        renamer->table, GPOINTER_TO_UINT(g_hash_table_lookup(module->numbers, offset)) - 1);
    location.module = old->module;
    return location;
}

LsSymbols *ls_renamer_apply(LsRenamer *renamer, const LsSymbols *symbols)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&renamer->lock);
    g_autofree Module **better = g_new0(Module *, symbols->modules->len + 1);
    LsSymbols *table = ls_symbols_new();
    for (guint i = 0; i < symbols->modules->len; i++) {
        LsModule module = g_array_index(symbols->modules, LsModule, i);
        better[i] = find_better_names(renamer, &module);
        if (better[i])
            module.names = better[i]->names->quality;
        ls_symbols_add_module(table, module);
    }
    for (guint i = 0; i < symbols->locations->len; i++) {
        const LsLocation *location = ls_symbols_location(symbols, i);
        if (location->module != LS_NO_MODULE && better[location->module])
            ls_symbols_add_location(table, renamer->table,
                                    name_location(renamer, better[location->module], location));
        else
            ls_symbols_add_location(table, symbols, *location);
    }
    return table;
}
