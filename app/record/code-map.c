#include "record/code-map.h"

#include "process/module-files.h"
#include "symbols/elf-file.h"

enum { CACHE_BITS = 13 };

typedef struct {
    guint64 bias;
    guint32 number; /* the symbolizer's */
    guint32 traits;
    guint32 build_id_hash;
    gboolean is_announced;
} Module;

struct LsCodeMap {
    LsSymbolizer *symbolizer;
    LsTarget *target;
    char *executable;
    guint32 executables_number;
    GArray *modules;
    LsRangeMap *loaded; /* positions in `modules` */
    LsCodePlace cache[1 << CACHE_BITS];
    gboolean cache_has_loose_code;
    gboolean has_own_code, has_ffi_binding, has_libffi; /* on any stack */
};

LsCodeMap *ls_code_map_new(LsSymbolizer *symbolizer, LsTarget *target, const char *executable)
{
    LsCodeMap *map = g_new0(LsCodeMap, 1);
    map->symbolizer = symbolizer;
    map->target = target;
    map->executable = g_strdup(executable);
    map->executables_number = LS_NO_MODULE;
    map->modules = g_array_new(FALSE, FALSE, sizeof(Module));
    map->loaded = ls_range_map_new();
    return map;
}

void ls_code_map_free(LsCodeMap *map)
{
    g_free(map->executable);
    g_array_unref(map->modules);
    ls_range_map_free(map->loaded);
    g_free(map);
}

static guint32 traits_of(const LsTarget *target, const char *name, LsRange range)
{
    if (ls_range_contains(range, target->layout.loader.start) ||
        ls_layout_is_dedicated(&target->layout, range))
        return LS_TRAIT_RUNTIME;
    if (g_str_has_prefix(name, "libgobject-2.0.so") || g_str_has_prefix(name, "libpango-1.0.so") ||
        g_str_has_prefix(name, "python3") || g_str_has_prefix(name, "libpython3"))
        return LS_TRAIT_HEADERS;
    if (g_str_has_prefix(name, "libglib-2.0.so"))
        return LS_TRAIT_WRAPPER;
    return g_str_has_prefix(name, "libfontconfig.so") ? LS_TRAIT_OFFSETS : 0;
}

/* CPython abandons its locks in a forked child, wherever it is installed and whoever calls it. */
static guint32 owner_of(const char *path)
{
    if (g_str_has_prefix(basename(path), "python3") || g_str_has_prefix(basename(path), "libpython"))
        return LS_TRAIT_INTERPRETER;
    return ls_module_path_is_system(path) ? 0 : LS_TRAIT_OWN_CODE;
}

/* A plugin that comes and goes for days must not make the list grow. */
static guint position_of(LsCodeMap *map, const Module *module)
{
    for (guint i = 0; i < map->modules->len; i++) {
        if (memcmp(&g_array_index(map->modules, Module, i), module, sizeof *module) == 0)
            return i;
    }
    return g_array_append_vals(map->modules, module, 1)->len - 1;
}

static void add_module(LsCodeMap *map, const LsMappedModule *found, const char *open_as,
                       gboolean is_announced)
{
    guint32 hash = found->build_id ? g_str_hash(found->build_id) : 0;
    const LsValuedRange *loaded = ls_range_map_find(map->loaded, found->range.start);
    const Module *before = loaded ? &g_array_index(map->modules, Module, loaded->value) : NULL;
    /* The loader and the kernel may know one file by two paths. It keeps the first. */
    if (before && before->bias == found->bias && before->build_id_hash == hash &&
        !(before->is_announced && is_announced))
        return;
    Module module = {found->bias,
                     ls_symbolizer_add_module(map->symbolizer, found->path, open_as, found->build_id),
                     traits_of(map->target, basename(found->path), found->range) | owner_of(found->path),
                     hash, is_announced};
    if (g_str_equal(found->path, map->executable))
        map->executables_number = module.number;

    map->has_own_code |= is_announced && !ls_module_path_is_system(found->path);
    map->has_ffi_binding |= is_announced && ls_module_path_is_ffi_binding(found->path);
    map->has_libffi |= is_announced && ls_module_path_is_libffi(found->path);

    if (map->cache_has_loose_code || ls_range_walk_next(&(LsRangeWalk){map->loaded, found->range}))
        memset(map->cache, 0, sizeof map->cache);
    map->cache_has_loose_code = FALSE;
    ls_range_map_set(map->loaded, found->range.start, found->range.end, position_of(map, &module));
}

void ls_code_map_add_module(LsCodeMap *map, const LsModuleEvent *event)
{
    g_autofree char *named = g_strndup(event->path, sizeof event->path);
    g_autofree char *path =
        named[0] == '/' ? g_canonicalize_filename(named, NULL) : g_strdup(named[0] ? named : map->executable);
    g_autofree char *open_as = named[0] ? g_strdup(named) : g_strdup_printf("/proc/%d/exe", map->target->pid);
    g_autofree char *build_id =
        ls_build_id_to_text(event->build_id, MIN(event->build_id_length, sizeof event->build_id));
    g_autoptr(LsElfFile) file = map->target->older_blocks ? ls_elf_file_open_build(open_as, build_id) : NULL;
    g_autofree char *its_own =
        map->target->older_blocks && !file ? ls_find_module_file(map->target->pid, event->range.start) : NULL;
    add_module(map, &(LsMappedModule){event->range, event->bias, path, .build_id = build_id},
               its_own ?: open_as, TRUE);
}

void ls_code_map_add_mapped(LsCodeMap *map, const LsMappedModule *mapped)
{
    add_module(map, mapped, mapped->path, FALSE);
}

gboolean ls_code_map_has_own_code(const LsCodeMap *map)
{
    return map->has_own_code || (map->has_ffi_binding && map->has_libffi);
}

guint32 ls_code_map_find_module(const LsCodeMap *map, guint64 address)
{
    const LsValuedRange *loaded = ls_range_map_find(map->loaded, address);
    return loaded ? g_array_index(map->modules, Module, loaded->value).number : LS_NO_MODULE;
}

/* A home-made allocator's code may be the program's too. */
static gboolean is_linked_allocators(const LsCodeMap *map, const Module *module, guint64 address)
{
    const LsLinkedAllocator *linked = map->target->linked;
    return linked && linked->is_known && !linked->problem && module->number == map->executables_number &&
           ls_ranges_find(linked->code, address - module->bias);
}

const LsCodePlace *ls_code_map_find(LsCodeMap *map, guint64 return_address)
{
    LsCodePlace *place = &map->cache[return_address * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
    if (G_LIKELY(place->return_address == return_address && return_address))
        return place;

    guint64 call = return_address - 1;
    const LsValuedRange *loaded = ls_range_map_find(map->loaded, call);
    Module module = loaded ? g_array_index(map->modules, Module, loaded->value) : (Module){0, LS_NO_MODULE};
    map->cache_has_loose_code |= !loaded;
    *place = (LsCodePlace){return_address, LS_HELPERS_FRAME, module.traits};
    if (is_linked_allocators(map, &module, call))
        place->traits |= LS_TRAIT_RUNTIME;
    /* Address 0 stands for an unknown place, whatever the program has written over the layout. */
    if (call == 0 || !ls_range_contains(map->target->layout.helper, call))
        place->location = ls_symbolizer_add_location(map->symbolizer, module.number, call - module.bias);
    return place;
}
