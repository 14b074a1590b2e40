#include "process/unwind-tables.h"

#include <elfutils/libdwfl.h>

enum { LONGEST_FUNCTION = 64 * 1024 };

typedef struct {
    const LsMappedModule *mapped;
    Dwfl_Module *module;
    LsElfFile *file;
    GArray *function_starts; /* NULL until they are needed */
} Table;

struct LsUnwindTables {
    Dwfl *dwfl;
    GArray *modules;
    Table *tables;           /* of each module */
    GHashTable *frame_sizes; /* by address, since decoding a long function takes milliseconds */
};

/* libdwfl's own search would map the file, and could take another build's, or ask a server. */
static int open_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, char **path,
                     Elf **elf)
{
    Table *table = *data;
    table->file =
        ls_elf_file_open_build(table->mapped->open_as ?: table->mapped->path, table->mapped->build_id);
    *elf = table->file ? elf_begin(table->file->fd, ELF_C_READ, table->file->elf) : NULL;
    return -1;
}

LsUnwindTables *ls_unwind_tables_new(GArray *modules)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = open_file};
    LsUnwindTables tables = {dwfl_begin(&callbacks), g_array_ref(modules), g_new0(Table, modules->len),
                             g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (guint i = 0; i < modules->len; i++) {
        const LsMappedModule *mapped = &g_array_index(modules, LsMappedModule, i);
        tables.tables[i] = (Table){
            mapped, dwfl_report_module(tables.dwfl, mapped->path, mapped->range.start, mapped->range.end)};
        void **data;
        if (dwfl_module_info(tables.tables[i].module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
            *data = &tables.tables[i];
    }
    dwfl_report_end(tables.dwfl, NULL, NULL);
    return g_memdup2(&tables, sizeof tables);
}

void ls_unwind_tables_free(LsUnwindTables *tables)
{
    dwfl_end(tables->dwfl);
    for (guint i = 0; i < tables->modules->len; i++) {
        g_clear_pointer(&tables->tables[i].file, ls_elf_file_free);
        g_clear_pointer(&tables->tables[i].function_starts, g_array_unref);
    }
    g_array_unref(tables->modules);
    g_hash_table_unref(tables->frame_sizes);
    g_free(tables->tables);
    g_free(tables);
}

static Table *find_table(LsUnwindTables *tables, guint64 address)
{
    const LsMappedModule *mapped = ls_ranges_find(tables->modules, address);
    Table *table = mapped ? &tables->tables[mapped - (const LsMappedModule *)tables->modules->data] : NULL;
    return table && dwfl_module_getelf(table->module, &(GElf_Addr){0}) ? table : NULL;
}

const LsElfFile *ls_unwind_tables_find_file(LsUnwindTables *tables, guint64 address)
{
    const Table *table = find_table(tables, address);
    return table ? table->file : NULL;
}

Dwarf_Frame *ls_unwind_tables_find_rules(LsUnwindTables *tables, guint64 address)
{
    const Table *table = find_table(tables, address);
    Dwarf_CFI *cfi = table ? dwfl_module_eh_cfi(table->module, &(Dwarf_Addr){0}) : NULL;
    Dwarf_Frame *rules;
    return cfi && dwarf_cfi_addrframe(cfi, address - table->mapped->bias, &rules) == 0 ? rules : NULL;
}

guint64 ls_unwind_tables_find_function(LsUnwindTables *tables, guint64 address)
{
    Table *table = find_table(tables, address);
    if (table && !table->function_starts)
        table->function_starts = ls_elf_file_list_function_starts(table->file);
    guint64 start = table ? ls_find_function_start(table->function_starts, address - table->mapped->bias) : 0;
    return start ? table->mapped->bias + start : 0;
}

gboolean ls_unwind_tables_read_code(LsUnwindTables *tables, guint64 address, guint8 *code, gsize size)
{
    const Table *table = find_table(tables, address);
    return table && ls_elf_file_read_code(table->file, address - table->mapped->bias, code, size);
}

LsFrameSize ls_unwind_tables_measure_frame(LsUnwindTables *tables, guint64 address)
{
    const LsFrameSize *known = g_hash_table_lookup(tables->frame_sizes, GSIZE_TO_POINTER(address));
    if (known)
        return *known;
    guint64 function = ls_unwind_tables_find_function(tables, address);
    gsize size = MIN(address + 1 - function, LONGEST_FUNCTION);
    g_autofree guint8 *code = g_malloc(size);
    LsFrameSize frame = {0};
    if (ls_unwind_tables_read_code(tables, function, code, size))
        frame = ls_code_measure_frame(code, size);
    g_hash_table_insert(tables->frame_sizes, GSIZE_TO_POINTER(address), g_memdup2(&frame, sizeof frame));
    return frame;
}
