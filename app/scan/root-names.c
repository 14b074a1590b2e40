#include "scan/root-names.h"

#include <glib/gi18n.h>

enum { MOST_FRAMES = 4096 };

struct LsRootNamer {
    const LsScan *scan;
    LsSymbolizer *symbolizer;
    GHashTable *module_numbers; /* LsMappedModule to the symbolizer's number */

    /* Made when the first is needed: */
    GHashTable *stacks; /* a thread's id to an array of LsUnwoundFrame */
    LsSymbols *symbols;
};

LsRootNamer *ls_root_namer_new(const LsScan *scan, LsSymbolizer *symbolizer)
{
    LsRootNamer *namer = g_new(LsRootNamer, 1);
    *namer = (LsRootNamer){
        .scan = scan,
        .symbolizer = symbolizer,
        .module_numbers = g_hash_table_new(NULL, NULL),
        .stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    return namer;
}

void ls_root_namer_free(LsRootNamer *namer)
{
    g_hash_table_unref(namer->module_numbers);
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

/* The frame lies in a module. */
static guint32 locate(LsRootNamer *namer, const GArray *frames, guint frame)
{
    guint64 pc = g_array_index(frames, LsUnwoundFrame, frame).pc;
    const LsMappedModule *module = ls_ranges_find(namer->scan->areas->modules, pc);
    return ls_symbolizer_add_location(namer->symbolizer, number_of(namer, module), pc - module->bias);
}

/* All at once, as naming each new location by itself would copy the symbols each time. */
static void unwind_threads(LsRootNamer *namer)
{
    g_autoptr(LsUnwindTables) tables = ls_unwind_tables_new(namer->scan->areas->modules);
    GHashTableIter iter;
    gpointer tid, copy;
    g_hash_table_iter_init(&iter, namer->scan->stack_copies);
    while (g_hash_table_iter_next(&iter, &tid, &copy)) {
        GArray *frames = ls_unwind(tables, copy, (LsUnwindLimits){MOST_FRAMES, .guesses = TRUE}, NULL);
        guint depth = 0;
        while (depth < frames->len && g_array_index(frames, LsUnwoundFrame, depth).end &&
               ls_ranges_find(namer->scan->areas->modules, g_array_index(frames, LsUnwoundFrame, depth).pc))
            locate(namer, frames, depth++);
        g_hash_table_insert(namer->stacks, tid, g_array_set_size(frames, depth));
    }
}

/* The frame whose value is at that address, or -1. A function saves a register because it uses it, so what an
 * inner frame saved is the value of the nearest outer frame that saved the same register. */
static int find_owner(const GArray *frames, guint64 address)
{
    const LsUnwoundFrame *frame = (const LsUnwoundFrame *)frames->data;
    guint inner = 0;
    while (inner < frames->len && address >= frame[inner].end)
        inner++;
    if (inner == frames->len)
        return -1;
    for (guint number = 0; number < LS_N_DWARF_REGISTERS; number++) {
        for (guint outer = inner + 1; frame[inner].slots[number] == address && outer < frames->len; outer++) {
            if (frame[outer].slots[number])
                return (int)outer;
        }
    }
    return (int)inner;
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
    const GArray *stack = g_hash_table_lookup(namer->stacks, GINT_TO_POINTER(tid));
    if (!stack)
        return g_strdup(_("the stack of a thread that has ended"));
    const LsStackCopy *copy = g_hash_table_lookup(namer->scan->stack_copies, GINT_TO_POINTER(tid));
    int frame = source + LS_RED_ZONE >= copy->registers.values[LS_DWARF_SP] ? find_owner(stack, source) : -1;
    if (frame < 0)
        return g_strdup_printf(_("the stack of thread %d"), tid);
    g_autofree char *function = name_function(namer, locate(namer, stack, frame));
    return g_strdup_printf(_("a local of %s in thread %d"), function, tid);
}

static char *name_mapping(LsRootNamer *namer, const LsRoot *root, guint64 source)
{
    if (root->end == 0)
        return g_strdup(_("an epoll instance, an io_uring or a timer"));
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
