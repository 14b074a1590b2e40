#include "record/waits/blocked-stacks.h"

enum { MOST_GENERATED_PAGES = 1 << 16 };

static void list_modules(LsBlockedStacks *stacks, const LsImage *image)
{
    g_autoptr(GArray) mappings = ls_image_list_mappings(image);
    if (!mappings)
        mappings = ls_mapping_array_new();
    g_clear_pointer(&stacks->tables, ls_unwind_tables_free);
    g_clear_pointer(&stacks->modules, g_array_unref);
    stacks->modules = ls_mappings_find_modules(mappings, image);
    stacks->tables = ls_unwind_tables_new(stacks->modules);
}

void ls_blocked_stacks_clear(LsBlockedStacks *stacks)
{
    g_clear_pointer(&stacks->tables, ls_unwind_tables_free);
    g_clear_pointer(&stacks->modules, g_array_unref);
    g_clear_pointer(&stacks->generated_pages, g_hash_table_unref);
}

/* Tells `code` of the frames' modules. Returns FALSE at one that is no longer loaded. */
static gboolean confirm_modules(const LsBlockedStacks *stacks, const GArray *frames, const LsImage *image,
                                LsCodeMap *code)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < frames->len; i++) {
        const LsMappedModule *module =
            ls_ranges_find(stacks->modules, g_array_index(frames, LsUnwoundFrame, i).pc);
        if (!module || !g_hash_table_add(seen, (gpointer)module))
            continue;
        if (!ls_mapped_module_is_loaded(module, image))
            return FALSE;
        ls_code_map_add_mapped(code, module);
    }
    return TRUE;
}

static gboolean is_new_code(LsBlockedStacks *stacks, guint64 pc)
{
    if (g_hash_table_size(stacks->generated_pages) == MOST_GENERATED_PAGES)
        g_hash_table_remove_all(stacks->generated_pages);
    return !ls_ranges_find(stacks->modules, pc) &&
           !g_hash_table_contains(stacks->generated_pages, GSIZE_TO_POINTER(pc / LS_PAGE_SIZE));
}

GArray *ls_blocked_stacks_unwind(LsBlockedStacks *stacks, const LsStackCopy *copy, guint max_depth,
                                 LsCodeMap *code, gboolean *is_whole)
{
    if (!stacks->modules) {
        stacks->generated_pages = g_hash_table_new(NULL, NULL);
        list_modules(stacks, copy->image);
    }
    LsUnwindLimits limits = {max_depth, .guesses = TRUE};
    g_autoptr(GArray) frames = ls_unwind(stacks->tables, copy, limits, is_whole);
    guint64 last = g_array_index(frames, LsUnwoundFrame, frames->len - 1).pc;
    if (!confirm_modules(stacks, frames, copy->image, code) || is_new_code(stacks, last)) {
        list_modules(stacks, copy->image);
        g_array_unref(frames);
        frames = ls_unwind(stacks->tables, copy, limits, is_whole);
        confirm_modules(stacks, frames, copy->image, code);
        if (!ls_ranges_find(stacks->modules, last))
            g_hash_table_add(stacks->generated_pages, GSIZE_TO_POINTER(last / LS_PAGE_SIZE));
    }
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint i = 0; i < frames->len; i++)
        g_array_append_vals(addresses, &(guint64){g_array_index(frames, LsUnwoundFrame, i).pc + 1}, 1);
    return addresses;
}
