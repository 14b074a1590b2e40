#include "record/waits/remote-modules.h"

#include "symbols/elf-file.h"

enum { HEAD_BYTES = 1024, MOST_LOOSE_PAGES = 1 << 16 };

typedef struct {
    LsRange range;
    guint64 bias;
    guint8 head[HEAD_BYTES]; /* headers and build id: they change if another module takes its place */
    guint64 last_stack;      /* the last one for which `head` was compared */
    LsElfFile *file;         /* NULL if the one that was loaded is gone */
    Dwarf_CFI *rules;
    GArray *function_starts; /* NULL until they are needed */
} Module;

struct LsRemoteModules {
    LsCodeMap *code;
    const LsImage *memory;
    guint64 n_stacks;
    GArray *mapped;          /* LsMappedModule */
    GArray *opened;          /* Module */
    GHashTable *loose_pages; /* of generated code, so that it does not cause a new listing each time */
};

static void clear_module(gpointer data)
{
    Module *module = data;
    dwarf_cfi_end(module->rules);
    g_clear_pointer(&module->function_starts, g_array_unref);
    g_clear_pointer(&module->file, ls_elf_file_free);
}

LsRemoteModules *ls_remote_modules_new(LsCodeMap *code)
{
    LsRemoteModules *modules = g_new0(LsRemoteModules, 1);
    modules->code = code;
    modules->mapped = g_array_new(FALSE, FALSE, sizeof(LsMappedModule));
    modules->opened = g_array_new(FALSE, FALSE, sizeof(Module));
    g_array_set_clear_func(modules->opened, clear_module);
    modules->loose_pages = g_hash_table_new(NULL, NULL);
    return modules;
}

void ls_remote_modules_free(LsRemoteModules *modules)
{
    g_array_unref(modules->mapped);
    g_array_unref(modules->opened);
    g_hash_table_unref(modules->loose_pages);
    g_free(modules);
}

void ls_remote_modules_begin(LsRemoteModules *modules, const LsImage *memory)
{
    modules->memory = memory;
    modules->n_stacks++;
}

gboolean ls_remote_modules_cover(const LsRemoteModules *modules, guint64 address)
{
    return ls_ranges_find(modules->mapped, address) != NULL;
}

static void list_again(LsRemoteModules *modules)
{
    g_autoptr(GArray) mappings = ls_image_list_mappings(modules->memory);
    if (!mappings)
        return;
    g_array_unref(modules->mapped);
    modules->mapped = ls_mappings_find_modules(mappings, modules->memory);
}

static Module *find_opened(LsRemoteModules *modules, guint64 address)
{
    for (guint i = 0; i < modules->opened->len; i++) {
        Module *module = &g_array_index(modules->opened, Module, i);
        if (!ls_range_contains(module->range, address))
            continue;
        if (module->last_stack == modules->n_stacks)
            return module;
        guint8 head[HEAD_BYTES];
        ls_image_read(modules->memory, module->range.start, head, sizeof head);
        module->last_stack = modules->n_stacks;
        if (memcmp(head, module->head, sizeof head) == 0)
            return module;
        g_array_remove_index_fast(modules->opened, i--);
    }
    return NULL;
}

static Module *open_module(LsRemoteModules *modules, const LsMappedModule *mapped)
{
    Module module = {mapped->range, mapped->bias, .last_stack = modules->n_stacks};
    ls_image_read(modules->memory, module.range.start, module.head, sizeof module.head);
    module.file = ls_elf_file_open(mapped->path);
    if (module.file && g_strcmp0(module.file->build_id, mapped->build_id) != 0)
        g_clear_pointer(&module.file, ls_elf_file_free);
    if (module.file)
        module.rules = dwarf_getcfi_elf(module.file->elf);
    ls_code_map_add_mapped(modules->code, mapped);
    g_array_append_val(modules->opened, module);
    return &g_array_index(modules->opened, Module, modules->opened->len - 1);
}

static Module *find_module(LsRemoteModules *modules, guint64 address)
{
    Module *module = find_opened(modules, address);
    gpointer page = GSIZE_TO_POINTER(address / LS_PAGE_SIZE);
    if (module || g_hash_table_contains(modules->loose_pages, page))
        return module;
    list_again(modules);
    const LsMappedModule *mapped = ls_ranges_find(modules->mapped, address);
    if (mapped)
        return open_module(modules, mapped);
    if (g_hash_table_size(modules->loose_pages) == MOST_LOOSE_PAGES)
        g_hash_table_remove_all(modules->loose_pages);
    g_hash_table_add(modules->loose_pages, page);
    return NULL;
}

Dwarf_Frame *ls_remote_modules_find_rules(LsRemoteModules *modules, guint64 address)
{
    const Module *module = find_module(modules, address);
    Dwarf_Frame *frame = NULL;
    if (!module || !module->rules || dwarf_cfi_addrframe(module->rules, address - module->bias, &frame) != 0)
        return NULL;
    return frame;
}

guint64 ls_remote_modules_find_function(LsRemoteModules *modules, guint64 address)
{
    Module *module = find_module(modules, address);
    if (!module || !module->file)
        return 0;
    if (!module->function_starts)
        module->function_starts = ls_elf_file_list_function_starts(module->file);
    guint64 start = ls_find_function_start(module->function_starts, address - module->bias);
    return start ? module->bias + start : 0;
}
