#include "scan/root-names.h"

#include <glib/gi18n.h>

enum { MOST_FRAMES = 4096 };

struct LsRootNamer {
    const LsScan *scan;
    LsSymbolizer *symbolizer;
    GHashTable *module_numbers; /* LsMappedModule to the symbolizer's number */

    const LsMappedModule *last_module; /* that debug information was asked of */
    LsDebugInfo *last_info;

    /* Made when the first is needed: */
    GHashTable *stacks; /* a thread's id to an array of LsUnwoundFrame */
    GHashTable *locals; /* LsUnwoundFrame to an array of LsLocal */
    gboolean has_located_frames;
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
        .locals = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    return namer;
}

void ls_root_namer_free(LsRootNamer *namer)
{
    g_hash_table_unref(namer->module_numbers);
    g_hash_table_unref(namer->stacks);
    g_hash_table_unref(namer->locals);
    g_clear_pointer(&namer->symbols, ls_symbols_unref);
    g_free(namer);
}

static guint32 number_of(LsRootNamer *namer, const LsMappedModule *module)
{
    gpointer number;
    if (!g_hash_table_lookup_extended(namer->module_numbers, module, NULL, &number)) {
        number = GUINT_TO_POINTER(
            module->open_as
                ? ls_symbolizer_add_module(namer->symbolizer, module->path, module->open_as, module->build_id)
                : ls_symbolizer_add_mapped_module(namer->symbolizer, module->path, module->build_id));
        g_hash_table_insert(namer->module_numbers, (gpointer)module, number);
    }
    return GPOINTER_TO_UINT(number);
}

LsDebugInfo *ls_root_namer_get_debug_info(LsRootNamer *namer, const LsMappedModule *module)
{
    if (module != namer->last_module) {
        namer->last_module = module;
        namer->last_info = ls_module_path_is_system_library(module->path)
                               ? NULL
                               : ls_symbolizer_get_debug_info(namer->symbolizer, number_of(namer, module));
    }
    return namer->last_info;
}

char *ls_root_namer_name_data(LsRootNamer *namer, guint64 address)
{
    const LsMappedModule *module = ls_ranges_find(namer->scan->areas->modules, address);
    return module ? ls_symbolizer_name_variable(namer->symbolizer, number_of(namer, module),
                                                address - module->bias)
                  : NULL;
}

static char *name_global(LsRootNamer *namer, guint64 source)
{
    char *variable = ls_root_namer_name_data(namer, source);
    if (variable)
        return variable;
    const LsMappedModule *module = ls_ranges_find(namer->scan->areas->modules, source);
    g_autofree char *file = g_path_get_basename(module->path);
    return g_strdup_printf(_("a variable of %s"), file);
}

/* The address lies in a module. */
static guint32 locate(LsRootNamer *namer, guint64 pc)
{
    const LsMappedModule *module = ls_ranges_find(namer->scan->areas->modules, pc);
    return ls_symbolizer_add_location(namer->symbolizer, number_of(namer, module), pc - module->bias);
}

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
            depth++;
        g_hash_table_insert(namer->stacks, tid, g_array_set_size(frames, depth));
    }
}

/* NULL if the thread has ended. */
static const GArray *get_frames(LsRootNamer *namer, int tid)
{
    if (g_hash_table_size(namer->stacks) == 0)
        unwind_threads(namer);
    return g_hash_table_lookup(namer->stacks, GINT_TO_POINTER(tid));
}

/* All at once, as naming each new location by itself would copy the symbols each time. */
static void locate_frames(LsRootNamer *namer)
{
    GHashTableIter iter;
    GArray *frames;
    g_hash_table_iter_init(&iter, namer->stacks);
    while (!namer->has_located_frames && g_hash_table_iter_next(&iter, NULL, (gpointer *)&frames)) {
        for (guint i = 0; i < frames->len; i++)
            locate(namer, g_array_index(frames, LsUnwoundFrame, i).pc);
    }
    namer->has_located_frames = TRUE;
}

static guint64 find_stack_pointer(const LsRootNamer *namer, int tid)
{
    const LsStackCopy *copy = g_hash_table_lookup(namer->scan->stack_copies, GINT_TO_POINTER(tid));
    return copy->registers.values[LS_DWARF_SP];
}

/* The frame whose value is at that address, or -1. Sets `saved` to the register that it is of, if it is. A
 * function saves a register because it uses it, so what an inner frame saved is the value of the nearest
 * outer frame that saved the same register. */
static int find_owner(const GArray *frames, guint64 address, int *saved)
{
    const LsUnwoundFrame *frame = (const LsUnwoundFrame *)frames->data;
    guint inner = 0;
    while (inner < frames->len && address >= frame[inner].end)
        inner++;
    if (inner == frames->len)
        return -1;
    for (guint number = 0; number < LS_N_DWARF_REGISTERS; number++) {
        for (guint outer = inner + 1; frame[inner].slots[number] == address && outer < frames->len; outer++) {
            if (frame[outer].slots[number]) {
                *saved = (int)number;
                return (int)outer;
            }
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

char *ls_root_namer_name_code(LsRootNamer *namer, guint64 address)
{
    return ls_ranges_find(namer->scan->areas->modules, address) ? name_function(namer, locate(namer, address))
                                                                : NULL;
}

static char *name_local(LsRootNamer *namer, int tid, guint64 source)
{
    const GArray *stack = get_frames(namer, tid);
    if (!stack)
        return g_strdup(_("the stack of a thread that has ended"));
    int frame =
        source + LS_RED_ZONE >= find_stack_pointer(namer, tid) ? find_owner(stack, source, &(int){0}) : -1;
    if (frame < 0)
        return g_strdup_printf(_("the stack of thread %d"), tid);
    locate_frames(namer);
    g_autofree char *function =
        ls_root_namer_name_code(namer, g_array_index(stack, LsUnwoundFrame, frame).pc);
    return g_strdup_printf(_("a local of %s in thread %d"), function, tid);
}

static const GArray *get_locals(LsRootNamer *namer, const LsUnwoundFrame *frame)
{
    GArray *locals = g_hash_table_lookup(namer->locals, frame);
    if (!locals) {
        const LsMappedModule *module = ls_ranges_find(namer->scan->areas->modules, frame->pc);
        locals =
            ls_debug_info_list_locals(ls_root_namer_get_debug_info(namer, module), frame->pc - module->bias);
        g_hash_table_insert(namer->locals, (gpointer)frame, locals);
    }
    return locals;
}

/* 0 if it is not in memory, or relative to a register that is not known. */
static guint64 find_address(const LsLocal *local, const LsUnwoundFrame *frame, guint64 stack_pointer)
{
    guint64 frame_pointer = frame->return_slot - sizeof(guint64);
    if (local->storage == LS_AT_CFA)
        return frame->end + local->displacement;
    if (local->storage == LS_AT_REGISTER && local->dwarf_register == LS_DWARF_SP)
        return stack_pointer + local->displacement;
    return local->storage == LS_AT_REGISTER && local->dwarf_register == LS_DWARF_FP &&
                   frame->slots[LS_DWARF_FP] == frame_pointer
               ? frame_pointer + local->displacement
               : 0;
}

static gboolean find_local(LsRootNamer *namer, int tid, guint64 source, LsStatic *variable)
{
    const GArray *stack = get_frames(namer, tid);
    int saved = -1;
    int owner = stack && source + LS_RED_ZONE >= find_stack_pointer(namer, tid)
                    ? find_owner(stack, source, &saved)
                    : -1;
    if (owner < 0)
        return FALSE;
    const LsUnwoundFrame *frame = &g_array_index(stack, LsUnwoundFrame, owner);
    const GArray *locals = get_locals(namer, frame);
    for (guint i = 0; i < locals->len; i++) {
        const LsLocal *local = &g_array_index(locals, LsLocal, i);
        gboolean is_saved = local->storage == LS_IN_REGISTER && (int)local->dwarf_register == saved;
        guint64 offset =
            source - find_address(local, frame, owner ? frame[-1].end : find_stack_pointer(namer, tid));
        if (is_saved || (saved < 0 && offset < local->size)) {
            *variable = (LsStatic){local->name, local->type, local->offset + (is_saved ? 0 : offset)};
            return TRUE;
        }
    }
    return FALSE;
}

gboolean ls_root_namer_find_variable(LsRootNamer *namer, const LsRoot *root, guint64 source,
                                     LsStatic *variable)
{
    if (root->kind == LS_HOLDER_STACK)
        return find_local(namer, root->tid, source, variable);
    const LsMappedModule *module =
        root->kind == LS_HOLDER_GLOBAL ? ls_ranges_find(namer->scan->areas->modules, source) : NULL;
    return module && ls_debug_info_find_static(ls_root_namer_get_debug_info(namer, module),
                                               source - module->bias, variable);
}

/* A global's name is the holder's already. */
static void describe_variable(LsRootNamer *namer, const LsRoot *root, guint64 source, LsHolder *holder)
{
    LsStatic variable;
    if (!ls_root_namer_find_variable(namer, root, source, &variable))
        return;
    GString *path = g_string_new(root->kind == LS_HOLDER_STACK ? variable.name : "");
    ls_type_find_member(variable.type, variable.offset, path);
    holder->type = g_strdup(ls_type_name(variable.type));
    holder->field = g_string_free(path, path->len == 0);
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

char *ls_root_namer_name(const LsRoot *root, guint64 source, LsHolder *details, gpointer data)
{
    if (details)
        describe_variable(data, root, source, details);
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
