#include "symbols/module-names.h"

#include "symbols/demangle.h"

#include <unistd.h>

static LsElfFile *find_debug_file(const LsModule *module, const LsObjectFile *object, LsDebugSearch *search)
{
    LsElfFile *file = ls_debug_search_by_build_id(search, module->build_id);
    if (!file && object)
        file = ls_debug_search_by_link(search, module->path, module->build_id, object);
    return file;
}

/* Takes `file`. A stripped symbol table does not replace one that was read before. */
static void read_file(LsModuleNames *names, const LsModule *module, LsElfFile *file, LsDebugSearch *search)
{
    g_autoptr(LsElfFile) owned = file;
    g_autoptr(LsObjectFile) object = ls_object_file_read(file);
    if (!object || ls_elf_file_has_changed(file))
        return;
    if (!names->object || !object->stripped) {
        g_clear_pointer(&names->object, ls_object_file_free);
        names->object = g_steal_pointer(&object);
    }
    if (ls_elf_file_find_section(file, ".debug_info"))
        names->info = ls_debug_info_read(g_steal_pointer(&owned), module->real_path ?: module->path, search);
}

static LsNameQuality judge_quality(const LsModuleNames *names, const LsModule *module)
{
    if (names->info)
        return LS_NAMES_LINES;
    if (names->object)
        return names->object->stripped ? LS_NAMES_EXPORTS : LS_NAMES_FUNCTIONS;
    gboolean readable = g_file_test(module->path, G_FILE_TEST_IS_REGULAR) && access(module->path, R_OK) == 0;
    return readable ? LS_NAMES_MISMATCH : LS_NAMES_MISSING;
}

LsModuleNames *ls_module_names_read(const LsModule *module, LsElfFile *file, LsDebugSearch *search,
                                    gboolean groups_unnamed_code)
{
    LsModuleNames *names = g_new0(LsModuleNames, 1);
    names->functions = g_hash_table_new(NULL, NULL);
    names->aliases = g_hash_table_new(NULL, NULL);
    names->function_starts = file && groups_unnamed_code ? ls_elf_file_list_function_starts(file) : NULL;
    if (file)
        read_file(names, module, file, search);
    LsElfFile *debug_file = names->info ? NULL : find_debug_file(module, names->object, search);
    if (debug_file)
        read_file(names, module, debug_file, search);
    names->quality = judge_quality(names, module);
    return names;
}

void ls_module_names_free(LsModuleNames *names)
{
    g_clear_pointer(&names->object, ls_object_file_free);
    g_clear_pointer(&names->info, ls_debug_info_free);
    g_clear_pointer(&names->function_starts, g_array_unref);
    g_hash_table_unref(names->functions);
    g_hash_table_unref(names->aliases);
    g_free(names);
}

static const char *keep_function(LsModuleNames *names, LsSymbols *table, const char *symbol)
{
    const char *function = g_hash_table_lookup(names->functions, symbol);
    if (!function) {
        g_autofree char *demangled = ls_demangle(symbol);
        function = ls_symbols_keep_string(table, demangled);
        g_hash_table_insert(names->functions, (gpointer)symbol, (gpointer)function);
    }
    return function;
}

static const char *keep_aliases(LsModuleNames *names, LsSymbols *table, const char *symbol, guint64 offset)
{
    gpointer kept = NULL;
    if (symbol && names->object && !g_hash_table_lookup_extended(names->aliases, symbol, NULL, &kept)) {
        g_autofree char *aliases = ls_object_file_list_aliases(names->object, offset);
        kept = (gpointer)ls_symbols_keep_string(table, aliases);
        g_hash_table_insert(names->aliases, (gpointer)symbol, kept);
    }
    return kept;
}

static const char *name_by_start(const LsModuleNames *names, LsSymbols *table, guint32 module, guint64 offset)
{
    guint64 start =
        names && names->function_starts ? ls_find_function_start(names->function_starts, offset) : 0;
    if (!start)
        return NULL;
    g_autofree char *label = ls_module_label(&g_array_index(table->modules, LsModule, module), start);
    return ls_symbols_keep_string(table, label);
}

static GArray *find_places(LsModuleNames *names, guint64 offset)
{
    GArray *places = g_array_new(FALSE, TRUE, sizeof(LsSourcePlace));
    if (names && names->info)
        ls_debug_info_find(names->info, offset, places);
    g_array_set_size(places, MAX(places->len, 1));

    /* The symbol table knows public aliases, and the scopes that gcc's DWARF omits for static functions. */
    const char *symbol = names && names->object ? ls_object_file_find_function(names->object, offset) : NULL;
    if (symbol)
        g_array_index(places, LsSourcePlace, places->len - 1).symbol = symbol;
    return places;
}

void ls_module_names_append_location(LsModuleNames *names, LsSymbols *table, guint32 module, guint64 offset)
{
    g_autoptr(GArray) places = find_places(names, offset);
    LsLocation location = {
        .offset = offset,
        .module = module,
        .first_frame = table->frames->len,
        .n_frames = places->len,
        .is_exported = names && names->object && ls_object_file_exports_function(names->object, offset),
    };
    for (guint i = 0; i < places->len; i++) {
        const LsSourcePlace *place = &g_array_index(places, LsSourcePlace, i);
        LsFrame frame = {
            .function = place->symbol ? keep_function(names, table, place->symbol)
                                      : name_by_start(names, table, module, offset),
            .symbol = ls_symbols_keep_string(table, place->symbol),
            .file = ls_symbols_keep_string(table, place->file),
            .line = place->line,
            .kind = place->kind,
            .location = table->locations->len,
            .aliases = i + 1 < places->len ? ls_symbols_keep_string(table, place->name)
                                           : keep_aliases(names, table, place->symbol, offset),
        };
        g_array_append_val(table->frames, frame);
    }
    g_array_append_val(table->locations, location);
}

char *ls_module_names_find_variable(const LsModuleNames *names, guint64 offset)
{
    const char *symbol = names->object ? ls_object_file_find_variable(names->object, offset) : NULL;
    return symbol ? ls_demangle(symbol) : NULL;
}
