#include "types/hidden-windows.h"

#include "arch/bit-getter.h"
#include "symbols/elf-file.h"

/* In the public GtkWidget, the pointer to its private part follows the GObject. */
enum { WIDGET_PRIVATE = 3, LONGEST_GETTER = 160 };

static int find_visible_bit(const GArray *modules)
{
    for (guint i = 0; i < modules->len; i++) {
        const LsMappedModule *module = &g_array_index(modules, LsMappedModule, i);
        if (!module->build_id ||
            !(strstr(module->path, "/libgtk-3.so") || strstr(module->path, "/libgtk-4.so")))
            continue;
        g_autoptr(LsElfFile) file = ls_elf_file_open_build(module->path, module->build_id);
        guint64 getter = file ? ls_elf_file_find_export(file, "gtk_widget_get_visible") : 0;
        guint8 code[LONGEST_GETTER];
        return getter && ls_elf_file_read_code(file, getter, code, sizeof code)
                   ? ls_find_returned_bit(code, sizeof code)
                   : -1;
    }
    return -1;
}

GHashTable *ls_find_hidden_windows(const LsScan *scan)
{
    GHashTable *hidden = g_hash_table_new(NULL, NULL);
    int bit = find_visible_bit(scan->areas->modules);
    const LsBlockCopy *copy;
    for (LsCopyWalk walk = {scan->clues}; bit >= 0 && (copy = ls_copy_walk_next(&walk));) {
        const LsBlockType *type = ls_graph_type(scan->graph, copy->block);
        guint field = type->offset / sizeof(guint64) + WIDGET_PRIVATE;
        if (!type->is_window || field >= copy->n_words)
            continue;
        guint64 private = copy->words[field] - scan->graph->blocks[copy->block].address;
        if (private < type->offset && private + bit / 8 < type->offset &&
            !(((const guint8 *)copy->words)[private + bit / 8] >> bit % 8 & 1))
            g_hash_table_add(hidden, GUINT_TO_POINTER(copy->block));
    }
    return hidden;
}
