#include "symbols/symbolizer.h"

#include "symbols/module-names.h"

#include <sys/resource.h>

enum { MOST_OPEN_FILES = 256 };

typedef struct {
    LsModule facts;       /* owns its strings, and never changes */
    struct stat version;  /* of the file when it was added; zeroes if there was none */
    GHashTable *numbers;  /* offset -> its location's number + 1 */
    LsElfFile *file;      /* open until it is read or its descriptor is needed */
    LsModuleNames *names; /* under `naming_lock`; NULL until it is read */
} Module;

typedef struct {
    guint64 offset;
    guint32 module;
} Place;

struct LsSymbolizer {
    gboolean groups_unnamed_code;

    GMutex lock; /* never held while names are read */
    GPtrArray *modules;
    GHashTable *module_numbers; /* identity -> number + 1 */
    GPtrArray *open_modules;    /* oldest first */
    guint most_open;
    GHashTable *loose_numbers; /* as Module.numbers, for LS_NO_MODULE */
    guint32 n_locations;
    GArray *unnamed; /* Place: the last of the locations */

    GMutex naming_lock; /* taken before `lock` */
    LsDebugSearch *search;
    LsSymbols *table; /* published: it is replaced, never changed */
};

gboolean ls_path_is_system(const char *path)
{
    /* Not all of /usr: people build in /usr/src and install to /usr/local. */
    static const char *const folders[] = {
        "/bin/",     "/sbin/",      "/lib/",       "/lib64/",       "/usr/bin/",     "/usr/sbin/",
        "/usr/lib/", "/usr/lib64/", "/usr/games/", "/usr/libexec/", "/usr/include/", "/usr/share/",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (g_str_has_prefix(path, folders[i]))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_vdso(const char *path)
{
    return g_str_equal(path, "[vdso]") || g_str_has_prefix(path, "linux-vdso.so");
}

gboolean ls_module_path_is_system(const char *path)
{
    return ls_path_is_system(path) || is_vdso(path) || strstr(path, "/libleakscope-");
}

gboolean ls_module_path_is_system_library(const char *path)
{
    return is_vdso(path) || (ls_module_path_is_system(path) && strstr(path, ".so"));
}

gboolean ls_module_path_is_ffi_binding(const char *path)
{
    return strstr(path, "/_ctypes.") || strstr(path, "/_cffi_backend.") || strstr(path, "/fiddle.so") ||
           strstr(path, "/ffi_c.so");
}

gboolean ls_module_path_is_libffi(const char *path)
{
    return strstr(path, "/libffi.so") != NULL;
}

static void free_module(gpointer data)
{
    Module *module = data;
    g_free((char *)module->facts.path);
    g_free((char *)module->facts.real_path);
    g_free((char *)module->facts.needed);
    g_free((char *)module->facts.build_id);
    g_hash_table_unref(module->numbers);
    g_clear_pointer(&module->file, ls_elf_file_free);
    g_clear_pointer(&module->names, ls_module_names_free);
    g_free(module);
}

LsSymbolizer *ls_symbolizer_new(const char *const *debug_dirs)
{
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);

    LsSymbolizer *symbolizer = g_new0(LsSymbolizer, 1);
    g_mutex_init(&symbolizer->lock);
    g_mutex_init(&symbolizer->naming_lock);
    symbolizer->modules = g_ptr_array_new_with_free_func(free_module);
    symbolizer->module_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    symbolizer->open_modules = g_ptr_array_new();
    symbolizer->most_open = CLAMP(descriptors.rlim_cur / 4, 1, MOST_OPEN_FILES);
    symbolizer->loose_numbers = g_hash_table_new(NULL, NULL);
    symbolizer->unnamed = g_array_new(FALSE, FALSE, sizeof(Place));
    symbolizer->search = ls_debug_search_new(debug_dirs);
    symbolizer->table = ls_symbols_new();
    return symbolizer;
}

void ls_symbolizer_group_unnamed_code(LsSymbolizer *symbolizer)
{
    symbolizer->groups_unnamed_code = TRUE;
}

void ls_symbolizer_free(LsSymbolizer *symbolizer)
{
    g_mutex_clear(&symbolizer->lock);
    g_mutex_clear(&symbolizer->naming_lock);
    g_ptr_array_unref(symbolizer->modules);
    g_hash_table_unref(symbolizer->module_numbers);
    g_ptr_array_unref(symbolizer->open_modules);
    g_hash_table_unref(symbolizer->loose_numbers);
    g_array_unref(symbolizer->unnamed);
    ls_debug_search_free(symbolizer->search);
    ls_symbols_unref(symbolizer->table);
    g_free(symbolizer);
}

LsElfFile *ls_open_what_ran(const char *path, const char *open_as, const char *build_id)
{
    LsElfFile *other_way = ls_elf_file_open_build(open_as, build_id);
    if (other_way)
        return other_way;
    g_autoptr(LsElfFile) file = is_vdso(path) ? ls_elf_file_open_vdso() : ls_elf_file_open(path);
    return file && (!build_id || g_strcmp0(file->build_id, build_id) == 0) ? g_steal_pointer(&file) : NULL;
}

static char *make_identity(const char *path, const char *build_id, const LsElfFile *file)
{
    if (build_id || !file)
        return g_strconcat(build_id ? build_id : "", " ", path, NULL);
    const struct stat *status = &file->status;
    return g_strdup_printf("%lx:%lx:%lx:%lx.%lx %s", status->st_dev, status->st_ino, status->st_size,
                           status->st_mtim.tv_sec, status->st_mtim.tv_nsec, path);
}

/* Closes a system file if there is one, as those seldom change. Otherwise it closes one from the middle: the
 * oldest are the launched program's, and the newest are about to be read. */
static void close_one_file(GPtrArray *open_modules)
{
    guint victim = 0;
    while (victim < open_modules->len && !((Module *)g_ptr_array_index(open_modules, victim))->facts.system)
        victim++;
    Module *module = g_ptr_array_steal_index(open_modules, victim < open_modules->len ? victim : victim / 2);
    g_clear_pointer(&module->file, ls_elf_file_free);
}

static void append_module(LsSymbolizer *symbolizer, const char *path, const char *build_id, LsElfFile *file)
{
    Module *module = g_new0(Module, 1);
    module->facts.path = g_strdup(path);
    g_autofree char *real_path = realpath(path, NULL);
    module->facts.real_path = g_strcmp0(real_path, path) != 0 ? g_steal_pointer(&real_path) : NULL;
    module->facts.build_id = g_strdup(file ? file->build_id : build_id);
    module->facts.system = ls_module_path_is_system(path);
    module->numbers = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(symbolizer->modules, module);
    if (!file)
        return;
    module->facts.modified = file->status.st_mtime;
    module->facts.needed = ls_elf_file_list_needed(file);
    module->version = file->status;
    module->file = file;
    if (symbolizer->open_modules->len == symbolizer->most_open)
        close_one_file(symbolizer->open_modules);
    g_ptr_array_add(symbolizer->open_modules, module);
}

guint32 ls_symbolizer_add_module(LsSymbolizer *symbolizer, const char *path, const char *open_as,
                                 const char *build_id)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);
    /* With a build id, a module that is known already costs no system call. */
    g_autoptr(LsElfFile) file = build_id ? NULL : ls_open_what_ran(path, open_as, NULL);
    g_autofree char *identity = make_identity(path, build_id, file);
    guint32 known = GPOINTER_TO_UINT(g_hash_table_lookup(symbolizer->module_numbers, identity));
    if (known)
        return known - 1;

    if (build_id)
        file = ls_open_what_ran(path, open_as, build_id);
    append_module(symbolizer, path, build_id, g_steal_pointer(&file));
    g_hash_table_insert(symbolizer->module_numbers, g_steal_pointer(&identity),
                        GUINT_TO_POINTER(symbolizer->modules->len));
    return symbolizer->modules->len - 1;
}

guint32 ls_symbolizer_add_mapped_module(LsSymbolizer *symbolizer, const char *path, const char *build_id)
{
    g_mutex_lock(&symbolizer->lock);
    guint32 number = LS_NO_MODULE;
    for (guint i = 0; build_id && number == LS_NO_MODULE && i < symbolizer->modules->len; i++) {
        const LsModule *known = &((Module *)g_ptr_array_index(symbolizer->modules, i))->facts;
        if (g_strcmp0(known->build_id, build_id) == 0 && g_strcmp0(known->real_path, path) == 0)
            number = i;
    }
    g_mutex_unlock(&symbolizer->lock);
    return number == LS_NO_MODULE ? ls_symbolizer_add_module(symbolizer, path, NULL, build_id) : number;
}

guint32 ls_symbolizer_add_location(LsSymbolizer *symbolizer, guint32 module, guint64 offset)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);
    Place place = {.offset = offset, .module = module < symbolizer->modules->len ? module : LS_NO_MODULE};
    GHashTable *numbers = place.module == LS_NO_MODULE
                              ? symbolizer->loose_numbers
                              : ((Module *)g_ptr_array_index(symbolizer->modules, module))->numbers;
    guint32 known = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GSIZE_TO_POINTER(offset)));
    if (known)
        return known - 1;
    g_array_append_val(symbolizer->unnamed, place);
    g_hash_table_insert(numbers, GSIZE_TO_POINTER(offset), GUINT_TO_POINTER(++symbolizer->n_locations));
    return symbolizer->n_locations - 1;
}

static Module *find_module(LsSymbolizer *symbolizer, guint32 number)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);
    return number < symbolizer->modules->len ? g_ptr_array_index(symbolizer->modules, number) : NULL;
}

/* NULL if the file that ran is gone. */
static LsElfFile *take_file(LsSymbolizer *symbolizer, Module *module)
{
    g_mutex_lock(&symbolizer->lock);
    g_autoptr(LsElfFile) held = g_steal_pointer(&module->file);
    g_ptr_array_remove(symbolizer->open_modules, module);
    g_mutex_unlock(&symbolizer->lock);
    if (held && !ls_elf_file_has_changed(held))
        return g_steal_pointer(&held);

    const char *build_id = module->facts.build_id;
    g_autoptr(LsElfFile) again = ls_open_what_ran(module->facts.path, NULL, build_id);
    return again && (build_id || ls_same_file_version(&again->status, &module->version))
               ? g_steal_pointer(&again)
               : NULL;
}

static LsModuleNames *get_names(LsSymbolizer *symbolizer, guint32 number)
{
    Module *module = find_module(symbolizer, number);
    if (module && !module->names)
        module->names = ls_module_names_read(&module->facts, take_file(symbolizer, module),
                                             symbolizer->search, symbolizer->groups_unnamed_code);
    return module ? module->names : NULL;
}

static void extend_table(LsSymbolizer *symbolizer, guint n_modules, const GArray *places)
{
    LsSymbols *table = ls_symbols_copy(symbolizer->table);
    while (table->modules->len < n_modules)
        ls_symbols_add_module(table, find_module(symbolizer, table->modules->len)->facts);
    for (guint i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, Place, i);
        LsModuleNames *names = get_names(symbolizer, place->module);
        if (names)
            g_array_index(table->modules, LsModule, place->module).names = names->quality;
        ls_module_names_append_location(names, table, place->module, place->offset);
    }
    ls_symbols_unref(symbolizer->table);
    symbolizer->table = table;
}

LsSymbols *ls_symbolizer_name_all(LsSymbolizer *symbolizer)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->naming_lock);
    g_mutex_lock(&symbolizer->lock);
    guint n_modules = symbolizer->modules->len;
    g_autoptr(GArray) places = symbolizer->unnamed;
    symbolizer->unnamed = g_array_new(FALSE, FALSE, sizeof(Place));
    g_mutex_unlock(&symbolizer->lock);

    if (places->len || n_modules > symbolizer->table->modules->len)
        extend_table(symbolizer, n_modules, places);
    return ls_symbols_ref(symbolizer->table);
}

char *ls_symbolizer_name_variable(LsSymbolizer *symbolizer, guint32 module, guint64 offset)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->naming_lock);
    const LsModuleNames *names = get_names(symbolizer, module);
    return names ? ls_module_names_find_variable(names, offset) : NULL;
}

LsDebugInfo *ls_symbolizer_get_debug_info(LsSymbolizer *symbolizer, guint32 module)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->naming_lock);
    const LsModuleNames *names = get_names(symbolizer, module);
    return names ? names->info : NULL;
}
