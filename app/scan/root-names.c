#include "scan/root-names.h"

#include "symbols/elf-file.h"

#include <glib/gi18n.h>

typedef struct {
    LsElfFile *file; /* NULL if the one that ran is gone */
    Dwarf_CFI *cfi;  /* or NULL */
} UnwindTable;

struct LsRootNamer {
    const LsScan *scan;
    LsSymbolizer *symbolizer;
    GHashTable *module_numbers; /* LsMappedModule to the symbolizer's number */

    /* Made when the first is needed: */
    GHashTable *tables; /* LsMappedModule to UnwindTable */
    GHashTable *stacks; /* a thread's id to LsStackFrames */
    LsSymbols *symbols;
};

static void free_table(gpointer data)
{
    UnwindTable *table = data;
    g_clear_pointer(&table->cfi, dwarf_cfi_end);
    g_clear_pointer(&table->file, ls_elf_file_free);
    g_free(table);
}

LsRootNamer *ls_root_namer_new(const LsScan *scan, LsSymbolizer *symbolizer)
{
    LsRootNamer *namer = g_new(LsRootNamer, 1);
    *namer = (LsRootNamer){
        .scan = scan,
        .symbolizer = symbolizer,
        .module_numbers = g_hash_table_new(NULL, NULL),
        .tables = g_hash_table_new_full(NULL, NULL, NULL, free_table),
        .stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)ls_stack_frames_free),
    };
    return namer;
}

void ls_root_namer_free(LsRootNamer *namer)
{
    g_hash_table_unref(namer->module_numbers);
    g_hash_table_unref(namer->tables);
    g_hash_table_unref(namer->stacks);
    g_clear_pointer(&namer->symbols, ls_symbols_unref);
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

static Dwarf_CFI *find_cfi(guint64 pc, guint64 *bias, gpointer data)
{
    LsRootNamer *namer = data;
    const LsMappedModule *module = ls_ranges_find(namer->scan->areas->modules, pc);
    if (!module)
        return NULL;
    UnwindTable *table = g_hash_table_lookup(namer->tables, module);
    if (!table) {
        table = g_new0(UnwindTable, 1);
        table->file = ls_elf_file_open_build(module->path, module->build_id);
        if (table->file)
            table->cfi = dwarf_getcfi_elf(table->file->elf);
        g_hash_table_insert(namer->tables, (gpointer)module, table);
    }
    *bias = module->bias;
    return table->cfi;
}

/* Only a pc that has call frame information comes here, so it has a module. */
static guint32 locate(LsRootNamer *namer, const LsStackFrames *stack, guint frame)
{
    guint64 pc = g_array_index(stack->frames, LsStackFrame, frame).pc;
    const LsMappedModule *module = ls_ranges_find(namer->scan->areas->modules, pc);
    return ls_symbolizer_add_location(namer->symbolizer, number_of(namer, module), pc - module->bias);
}

/* All at once, as naming each new location by itself would copy the symbols each time. */
static void unwind_threads(LsRootNamer *namer)
{
    GHashTableIter iter;
    gpointer tid, copy;
    g_hash_table_iter_init(&iter, namer->scan->stack_copies);
    while (g_hash_table_iter_next(&iter, &tid, &copy)) {
        LsStackFrames *stack = ls_stack_frames_unwind(copy, find_cfi, namer);
        for (guint frame = 0; frame < stack->frames->len; frame++)
            locate(namer, stack, frame);
        g_hash_table_insert(namer->stacks, tid, stack);
    }
}

/* The function whose code it is, whatever was inlined there. */
static char *name_function(LsRootNamer *namer, guint32 number)
{
    if (namer->symbols && number >= namer->symbols->locations->len)
        g_clear_pointer(&namer->symbols, ls_symbols_unref);
    if (!namer->symbols)
        namer->symbols = ls_symbolizer_name_all(namer->symbolizer);
    const LsLocation *location = ls_symbols_location(namer->symbols, number);
    return ls_frame_label(namer->symbols,
                          ls_symbols_frame(namer->symbols, location->first_frame + location->n_frames - 1));
}

static char *name_local(LsRootNamer *namer, int tid, guint64 source)
{
    if (g_hash_table_size(namer->stacks) == 0)
        unwind_threads(namer);
    const LsStackFrames *stack = g_hash_table_lookup(namer->stacks, GINT_TO_POINTER(tid));
    if (!stack)
        return g_strdup(_("the stack of a thread that has ended"));
    int frame = ls_stack_frames_find(stack, source);
    if (frame < 0)
        return g_strdup_printf(_("the stack of thread %d"), tid);
    g_autofree char *function = name_function(namer, locate(namer, stack, frame));
    return g_strdup_printf(_("a local of %s in thread %d"), function, tid);
}

static char *name_mapping(LsRootNamer *namer, const LsRoot *root, guint64 source)
{
    if (root->end == 0)
        return g_strdup(_("an epoll instance or a timer"));
    const LsValuedRange *mapped = ls_range_map_find(namer->scan->hints->mappers, source);
    if (!mapped || mapped->value >= LS_MAPPED_BY_UNKNOWN)
        return g_strdup_printf(_("memory mapped at %p"), GSIZE_TO_POINTER(root->start));
    g_autofree char *function = name_function(namer, mapped->value);
    return g_strdup_printf(_("memory mapped by %s"), function);
}

char *ls_root_namer_name(const LsRoot *root, guint64 source, gpointer data)
{
    switch (root->kind) {
    case LS_HOLDER_GLOBAL:
        return name_global(data, source);
    case LS_HOLDER_STACK:
        return name_local(data, root->tid, source);
    case LS_HOLDER_REGISTER:
        return g_strdup_printf(_("a register of thread %d"), root->tid);
    case LS_HOLDER_THREAD_LOCAL:
        return g_strdup_printf(_("thread-local data of thread %d"), root->tid);
    default:
        return name_mapping(data, root, source);
    }
}
