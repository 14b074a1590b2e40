#include "explain/probe.h"

#include "arch/detour.h"
#include "preload/linked-plan.h"
#include "process/live-image.h"

enum { MOST_CACHED_SCOPES = 1 << 16 };

struct LsProbe {
    LsImage *image;
    LsLayout layout;
    LsSymbolizer *symbolizer;
    const char *const *skip;

    GArray *modules; /* LsMappedModule. These four go with it. */
    LsUnwindTables *tables;
    guint32 *module_numbers; /* the symbolizer's, plus 1; or 0 */
    GHashTable *scopes;      /* a pc to an array of LsLocal */
    guint64 landing_hook;    /* or G_MAXUINT64 until it is looked for */

    guint32 n_locations; /* that the symbols must cover */
    LsSymbols *symbols;
    LsBlame *blame;
};

static void forget_modules(LsProbe *probe)
{
    g_clear_pointer(&probe->tables, ls_unwind_tables_free);
    g_clear_pointer(&probe->modules, g_array_unref);
    g_clear_pointer(&probe->module_numbers, g_free);
    g_hash_table_remove_all(probe->scopes);
}

static gboolean are_same_modules(const GArray *first, const GArray *second)
{
    for (guint i = 0; first->len == second->len && i < first->len; i++) {
        const LsMappedModule *a = &g_array_index(first, LsMappedModule, i),
                             *b = &g_array_index(second, LsMappedModule, i);
        if (a->bias != b->bias || a->checksum != b->checksum)
            return FALSE;
    }
    return first->len == second->len;
}

void ls_probe_update_modules(LsProbe *probe, GArray *modules)
{
    if (probe->modules && are_same_modules(probe->modules, modules))
        return;
    forget_modules(probe);
    probe->modules = g_array_ref(modules);
    probe->tables = ls_unwind_tables_new(modules);
    probe->module_numbers = g_new0(guint32, modules->len);
    probe->landing_hook = G_MAXUINT64;
}

static void list_modules(LsProbe *probe)
{
    g_autoptr(GArray) mappings = ls_image_list_mappings(probe->image) ?: ls_mapping_array_new();
    g_autoptr(GArray) modules = ls_mappings_find_modules(mappings, probe->image);
    ls_probe_update_modules(probe, modules);
}

LsProbe *ls_probe_new(int pid, const LsLayout *layout, LsSymbolizer *symbolizer, const char *const *skip)
{
    LsImage *image = ls_live_image_open(pid, NULL, NULL);
    if (!image)
        return NULL;
    LsProbe *probe = g_new(LsProbe, 1);
    *probe = (LsProbe){image, *layout, symbolizer, skip,
                       .scopes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    list_modules(probe);
    return probe;
}

void ls_probe_free(LsProbe *probe)
{
    forget_modules(probe);
    g_hash_table_unref(probe->scopes);
    g_clear_pointer(&probe->blame, ls_blame_free);
    g_clear_pointer(&probe->symbols, ls_symbols_unref);
    ls_image_free(probe->image);
    g_free(probe);
}

void ls_probe_read(const LsProbe *probe, guint64 address, gpointer buffer, gsize size)
{
    ls_image_read(probe->image, address, buffer, size);
}

guint64 ls_probe_read_word(const LsProbe *probe, guint64 address)
{
    guint64 word;
    ls_probe_read(probe, address, &word, sizeof word);
    return word;
}

static GArray *unwind(const LsProbe *probe, const guint64 registers[LS_N_DWARF_REGISTERS], guint max_depth)
{
    LsFrameRegisters all = {0};
    for (guint i = 0; i < LS_N_DWARF_REGISTERS; i++)
        ls_frame_set(&all, i, registers[i]);
    g_autoptr(LsStackCopy) stack = ls_stack_copy_new(&all, probe->image);
    GArray *frames = ls_unwind(probe->tables, stack, (LsUnwindLimits){max_depth}, NULL);
    for (guint i = 1; i < frames->len; i++) {
        /* A frame that a signal interrupted has all its registers, and its callee no end on this stack. */
        if (g_array_index(frames, LsUnwoundFrame, i - 1).end)
            g_array_index(frames, LsUnwoundFrame, i).registers.known &=
                LS_PRESERVED_REGISTERS | LS_REGISTER_BIT(LS_DWARF_SP) | LS_REGISTER_BIT(LS_DWARF_PC);
    }
    return frames;
}

GArray *ls_probe_unwind(LsProbe *probe, const guint64 registers[LS_N_DWARF_REGISTERS], guint max_depth)
{
    GArray *frames = unwind(probe, registers, max_depth);
    if (ls_ranges_find(probe->modules, g_array_index(frames, LsUnwoundFrame, frames->len - 1).pc))
        return frames;
    g_array_unref(frames);
    list_modules(probe);
    return unwind(probe, registers, max_depth);
}

gboolean ls_probe_decode(const LsProbe *probe, guint64 pc, LsEffect *effect)
{
    guint8 code[LS_LONGEST_INSTRUCTION];
    ls_probe_read(probe, pc, code, sizeof code);
    return ls_effect_decode(code, pc, effect);
}

gboolean ls_probe_decode_call(const LsProbe *probe, guint64 pc, LsEffect *call)
{
    /* The end of a longer call can look like a shorter one. A direct call is the likeliest of all. */
    static const guint8 lengths[] = {5, 7, 6, 4, 3, 2};
    for (gsize i = 0; i < G_N_ELEMENTS(lengths); i++) {
        if (ls_probe_decode(probe, pc + 1 - lengths[i], call) && call->flow == LS_FLOW_CALL &&
            call->next == pc + 1)
            return TRUE;
    }
    return FALSE;
}

static guint64 find_first_target(const LsProbe *probe, const LsEffect *effect,
                                 const LsFrameRegisters *registers)
{
    guint64 operand = ls_effect_locate(effect, registers);
    if (operand)
        return ls_probe_read_word(probe, operand);
    return ls_frame_knows(registers, effect->target_register) ? registers->values[effect->target_register]
                                                              : effect->target;
}

/* A call of an allocator that is linked into the program ends in the helper. */
static guint64 see_through_detour(const LsProbe *probe, guint64 function)
{
    LsRange island = probe->layout.linked.island;
    LsEffect jump = {.next = function};
    /* A mark for indirect calls may come before the jump. */
    while (island.end && !jump.target && jump.next < function + LS_DETOUR_JUMP_SIZE)
        ls_probe_decode(probe, jump.next, &jump);
    if (!ls_range_contains(island, jump.target))
        return function;
    return ls_probe_read_word(
        probe, ls_island_target(island.start, (jump.target - island.start) / LS_DETOUR_CODE_SIZE));
}

guint64 ls_probe_find_target(const LsProbe *probe, const LsEffect *effect, const LsFrameRegisters *registers)
{
    const LsFrameRegisters none = {0};
    guint64 target = find_first_target(probe, effect, registers ?: &none);
    guint8 code[LS_SHORT_CODE];
    ls_probe_read(probe, target, code, sizeof code);
    guint64 slot = ls_code_find_stubs_slot(code, target);
    return see_through_detour(probe, slot ? ls_probe_read_word(probe, slot) : target);
}

guint64 ls_probe_find_function(LsProbe *probe, guint64 pc)
{
    return ls_unwind_tables_find_function(probe->tables, pc);
}

guint64 ls_probe_find_landing_hook(LsProbe *probe)
{
    const char *name = "_Unwind_SetIP";
    /* The program's own, if it has one, comes first. libunwind's is the helper's alone. */
    for (guint i = 0; probe->landing_hook == G_MAXUINT64 && i < probe->modules->len; i++) {
        const LsMappedModule *module = &g_array_index(probe->modules, LsMappedModule, i);
        gboolean may_have = strstr(module->path, "/libgcc_s") || !ls_module_path_is_system(module->path);
        const LsElfFile *file =
            may_have ? ls_unwind_tables_find_file(probe->tables, module->range.start) : NULL;
        guint64 offset = !file ? 0 : ls_elf_file_find_export(file, name) ?: ls_elf_file_find_function(file, name);
        if (offset)
            probe->landing_hook = module->bias + offset;
    }
    if (probe->landing_hook == G_MAXUINT64)
        probe->landing_hook = 0;
    return probe->landing_hook;
}

gboolean ls_probe_is_in_helper(const LsProbe *probe, guint64 address)
{
    return ls_range_contains(probe->layout.helper, address);
}

gboolean ls_probe_is_in_libc(const LsProbe *probe, guint64 address)
{
    return ls_range_contains(probe->layout.libc, address);
}

static guint32 find_module(const LsProbe *probe, guint64 address, guint64 *offset)
{
    const LsMappedModule *module = ls_ranges_find(probe->modules, address);
    *offset = address - (module ? module->bias : 0);
    if (!module)
        return LS_NO_MODULE;
    guint32 *number = &probe->module_numbers[module - (const LsMappedModule *)probe->modules->data];
    if (!*number)
        *number = ls_symbolizer_add_module(probe->symbolizer, module->path, NULL, module->build_id) + 1;
    return *number - 1;
}

LsDebugInfo *ls_probe_find_debug_info(LsProbe *probe, guint64 address, guint64 *offset)
{
    return ls_symbolizer_get_debug_info(probe->symbolizer, find_module(probe, address, offset));
}

const GArray *ls_probe_list_scope(LsProbe *probe, guint64 pc)
{
    GArray *locals = g_hash_table_lookup(probe->scopes, GSIZE_TO_POINTER(pc));
    if (locals)
        return locals;
    guint64 offset = 0;
    gboolean is_ours = ls_probe_is_in_helper(probe, pc) || ls_probe_is_in_libc(probe, pc);
    LsDebugInfo *info = is_ours ? NULL : ls_probe_find_debug_info(probe, pc, &offset);
    locals = ls_debug_info_list_scope(info, offset);
    if (g_hash_table_size(probe->scopes) == MOST_CACHED_SCOPES)
        g_hash_table_remove_all(probe->scopes);
    g_hash_table_insert(probe->scopes, GSIZE_TO_POINTER(pc), locals);
    return locals;
}

char *ls_probe_name_variable(LsProbe *probe, guint64 address)
{
    guint64 offset;
    guint32 module = find_module(probe, address, &offset);
    return ls_symbolizer_name_variable(probe->symbolizer, module, offset);
}

void ls_probe_include_location(LsProbe *probe, guint32 location)
{
    probe->n_locations = MAX(probe->n_locations, location + 1);
}

guint32 ls_probe_locate(LsProbe *probe, guint64 pc)
{
    guint64 offset;
    guint32 module = find_module(probe, pc, &offset);
    guint32 location = ls_symbolizer_add_location(probe->symbolizer, module, offset);
    ls_probe_include_location(probe, location);
    return location;
}

LsSymbols *ls_probe_get_symbols(LsProbe *probe)
{
    if (!probe->symbols || probe->symbols->locations->len < probe->n_locations) {
        g_clear_pointer(&probe->blame, ls_blame_free);
        g_clear_pointer(&probe->symbols, ls_symbols_unref);
        probe->symbols = ls_symbolizer_name_all(probe->symbolizer);
    }
    return probe->symbols;
}

const LsBlame *ls_probe_get_blame(LsProbe *probe)
{
    LsSymbols *symbols = ls_probe_get_symbols(probe);
    if (!probe->blame)
        probe->blame = ls_blame_new(symbols, probe->skip);
    return probe->blame;
}

const LsFrame *ls_probe_name_frame(LsProbe *probe, guint64 pc, guint inline_depth)
{
    guint32 number = ls_probe_locate(probe, pc);
    const LsSymbols *symbols = ls_probe_get_symbols(probe);
    const LsLocation *location = ls_symbols_location(symbols, number);
    return ls_symbols_frame(symbols, location->first_frame + location->n_frames - 1 -
                                         MIN(inline_depth, location->n_frames - 1));
}

gboolean ls_probe_is_own(LsProbe *probe, guint64 pc, guint inline_depth)
{
    if (ls_probe_is_in_helper(probe, pc) || ls_probe_is_in_libc(probe, pc))
        return FALSE;
    const LsFrame *frame = ls_probe_name_frame(probe, pc, inline_depth);
    return ls_blame_role(ls_probe_get_blame(probe), frame) == LS_FRAME_OWN;
}

static LsResult find_result(LsDebugInfo *info, guint64 offset, guint inline_depth)
{
    g_autoptr(GArray) functions = ls_debug_info_list_functions(info, offset);
    if (inline_depth >= functions->len)
        return (LsResult){.may_be_pointer = TRUE};
    const LsType *type = g_array_index(functions, LsFunctionResult, inline_depth).type;
    return (LsResult){TRUE, type && ls_type_size(type) >= sizeof(guint64), type ? ls_type_name(type) : NULL};
}

LsResult ls_probe_find_result(LsProbe *probe, guint64 pc, guint inline_depth)
{
    guint64 offset;
    LsDebugInfo *info = ls_probe_find_debug_info(probe, pc, &offset);
    return find_result(info, offset, inline_depth);
}

LsResult ls_probe_find_frames_result(const LsProbe *probe, const LsFrame *frame)
{
    const LsLocation *location = ls_symbols_location(probe->symbols, frame->location);
    const LsFrame *outermost =
        ls_symbols_frame(probe->symbols, location->first_frame + location->n_frames - 1);
    return find_result(ls_symbolizer_get_debug_info(probe->symbolizer, location->module), location->offset,
                       outermost - frame);
}
