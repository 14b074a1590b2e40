#include "types/sites.h"

#include "symbols/demangle.h"
#include "symbols/elf-file.h"
#include "symbols/wrappers.h"
#include "types/result-flow.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { MOST_INSTRUCTIONS = 32, MOST_LOCATIONS = 16 };

typedef struct {
    LsSite site;
    gboolean is_known;
    gboolean passes_on; /* its caller may know more */
} Answer;

struct LsSites {
    LsSymbolizer *symbolizer;
    LsSymbols *symbols;
    GArray *answers;   /* Answer, of each location */
    GHashTable *files; /* module -> LsElfFile or NULL; open during a check */
};

LsSites *ls_sites_new(LsSymbolizer *symbolizer)
{
    LsSites *sites = g_new0(LsSites, 1);
    sites->symbolizer = symbolizer;
    sites->answers = g_array_new(FALSE, TRUE, sizeof(Answer));
    return sites;
}

void ls_sites_free(LsSites *sites)
{
    g_array_unref(sites->answers);
    g_free(sites);
}

static void free_file(gpointer file)
{
    if (file)
        ls_elf_file_free(file);
}

void ls_sites_begin(LsSites *sites)
{
    sites->symbols = ls_symbolizer_name_all(sites->symbolizer);
    sites->files = g_hash_table_new_full(NULL, NULL, NULL, free_file);
    g_array_set_size(sites->answers, sites->symbols->locations->len);
}

void ls_sites_end(LsSites *sites)
{
    g_clear_pointer(&sites->symbols, ls_symbols_unref);
    g_clear_pointer(&sites->files, g_hash_table_unref);
}

/* Returns whether it is a struct, after which the search may end. */
static gboolean add_target(LsSite *site, const LsType *pointer)
{
    const LsType *target =
        pointer && ls_type_kind(pointer) == LS_TYPE_POINTER ? ls_type_target(pointer) : NULL;
    if (!target || !ls_type_size(target))
        return FALSE;
    guint place = 0;
    while (place < site->n_types && site->types[place] != target)
        place++;
    if (place == site->n_types && place < LS_MOST_SITE_TYPES)
        site->types[site->n_types++] = target;
    return ls_type_kind(target) == LS_TYPE_STRUCT;
}

/* How far the flow's slot lies from the frame's canonical address; or G_MININT64 if that is not known. */
static gint64 locate_slot(const LsResultFlow *flow, const LsElfFile *file)
{
    if (flow->slot_base == LS_DWARF_FP && !LS_HAS_LINK_REGISTER)
        return flow->slot_offset - LS_FRAME_RECORD;
    Dwarf_CFI *tables = flow->slot_base != LS_NO_REGISTER ? dwarf_getcfi_elf(file->elf) : NULL;
    Dwarf_Frame *rules = NULL;
    Dwarf_Op *base = NULL;
    size_t count = 0;
    if (tables && dwarf_cfi_addrframe(tables, flow->address, &rules) == 0)
        dwarf_frame_cfa(rules, &base, &count);
    gint64 distance = count == 1 && base->atom == DW_OP_bregx && base->number == flow->slot_base
                          ? flow->slot_offset - (gint64)base->number2
                          : G_MININT64;
    free(rules);
    dwarf_cfi_end(tables);
    return distance;
}

static gboolean holds_result(const LsLocal *local, const LsResultFlow *flow, gint64 slot)
{
    if (local->storage == LS_IN_REGISTER)
        return local->dwarf_register < LS_N_DWARF_REGISTERS && flow->registers >> local->dwarf_register & 1;
    if (local->storage == LS_AT_CFA)
        return slot == local->displacement;
    return flow->slot_base == local->dwarf_register && flow->slot_offset == local->displacement;
}

static gboolean add_locals(LsSite *site, LsDebugInfo *info, const LsElfFile *file, const LsResultFlow *flow)
{
    g_autoptr(GArray) locals = ls_debug_info_list_locals(info, flow->address);
    gint64 slot = locate_slot(flow, file);
    gboolean has_struct = FALSE;
    for (guint i = 0; i < locals->len; i++) {
        const LsLocal *local = &g_array_index(locals, LsLocal, i);
        if (holds_result(local, flow, slot))
            has_struct |= add_target(site, ls_type_find_member(local->type, local->offset, NULL));
    }
    return has_struct;
}

static gboolean add_constructed(LsSite *site, LsDebugInfo *info, guint64 callee)
{
    g_autoptr(GArray) locals = ls_debug_info_list_locals(info, callee);
    const LsLocal *first = locals->len ? &g_array_index(locals, LsLocal, 0) : NULL;
    return first && g_str_equal(first->name, "this") && add_target(site, first->type);
}

/* Returns whether the function hands the result on as a `void *`. */
static gboolean follow_result(LsSite *site, LsDebugInfo *info, const LsElfFile *file, guint64 return_address)
{
    LsResultFlow flow = ls_result_flow_begin(return_address);
    guint8 code[LS_LONGEST_INSTRUCTION];
    for (guint i = 0; i < MOST_INSTRUCTIONS && !add_locals(site, info, file, &flow) &&
                      ls_elf_file_read_code(file, flow.address, code, sizeof code);
         i++) {
        LsResultFate fate = ls_result_flow_step(&flow, code);
        if (fate == LS_RESULT_RETURNED) {
            g_autoptr(GArray) functions = ls_debug_info_list_functions(info, return_address - 1);
            const LsType *result = functions->len ? g_array_index(functions, LsFunctionResult, 0).type : NULL;
            add_target(site, result);
            return result && ls_type_kind(result) == LS_TYPE_POINTER && !ls_type_target(result);
        }
        if (fate == LS_RESULT_GONE || (fate == LS_RESULT_PASSED && add_constructed(site, info, flow.callee)))
            break;
    }
    return FALSE;
}

/* The standard libraries' functions whose result is, or begins with, the pointer to their block. */
static gboolean is_factory(const LsFunctionResult *function)
{
    static const char *const owners[] = {"alloc::boxed::Box<", "alloc::rc::Rc<", "alloc::sync::Arc<"};
    for (gsize i = 0; g_str_has_prefix(function->name, "new<") && i < G_N_ELEMENTS(owners); i++) {
        if (g_str_has_prefix(ls_type_name(function->type) ?: "", owners[i]))
            return TRUE;
    }
    return g_str_has_prefix(function->name, "make_unique<");
}

static gboolean add_library_result(LsSite *site, LsDebugInfo *info, guint64 address, gboolean is_in_wrapper)
{
    g_autoptr(GArray) functions = ls_debug_info_list_functions(info, address);
    for (guint i = functions->len; i-- > 0 && !site->n_types;) {
        const LsFunctionResult *function = &g_array_index(functions, LsFunctionResult, i);
        if (!function->name || !function->type)
            continue;
        if (is_in_wrapper && g_str_equal(function->name, "allocate")) {
            add_target(site, function->type);
            site->is_of_container = site->n_types > 0;
        } else if (is_factory(function)) {
            add_target(site, ls_type_find_member(function->type, 0, NULL));
        }
    }
    return site->n_types > 0;
}

static gboolean is_wrapper(const LsFrame *frame)
{
    return ls_frame_is_known_wrapper(frame) ||
           g_str_has_prefix(frame->function ?: "", "alloc::boxed::box_new");
}

static gboolean is_of_std_string(const char *function)
{
    return g_str_has_prefix(function, "std::__cxx11::basic_string<char,") ||
           g_str_has_prefix(function, "std::__1::basic_string<char,");
}

static const LsElfFile *get_file(LsSites *sites, guint32 number)
{
    gpointer file = NULL;
    if (!g_hash_table_lookup_extended(sites->files, GUINT_TO_POINTER(number), NULL, &file)) {
        const LsModule *module = &g_array_index(sites->symbols->modules, LsModule, number);
        g_autoptr(LsElfFile) opened = ls_elf_file_open_build(module->path, module->build_id);
        if (opened && (module->build_id || opened->status.st_mtime == module->modified))
            file = g_steal_pointer(&opened);
        g_hash_table_insert(sites->files, GUINT_TO_POINTER(number), file);
    }
    return file;
}

static LsDebugInfo *get_debug_info(LsSites *sites, guint32 module)
{
    return module == LS_NO_MODULE || ls_module_path_is_system_library(
                                         g_array_index(sites->symbols->modules, LsModule, module).path)
               ? NULL
               : ls_symbolizer_get_debug_info(sites->symbolizer, module);
}

static Answer ask_location(LsSites *sites, const LsLocation *location)
{
    Answer answer = {.is_known = TRUE};
    const LsFrame *frames = ls_symbols_frame(sites->symbols, location->first_frame);
    guint32 n_wrappers = 0;
    while (n_wrappers < location->n_frames && is_wrapper(&frames[n_wrappers]))
        n_wrappers++;
    answer.passes_on = n_wrappers == location->n_frames;
    answer.site.is_std_string =
        !answer.passes_on && frames[n_wrappers].function && is_of_std_string(frames[n_wrappers].function);

    LsDebugInfo *info = get_debug_info(sites, location->module);
    if (!info || answer.site.is_std_string ||
        add_library_result(&answer.site, info, location->offset, n_wrappers > 0) || answer.passes_on)
        return answer;
    /* Rust's own code sees fresh memory only as bytes. */
    if (ls_symbol_is_rust(frames[location->n_frames - 1].symbol ?: ""))
        return answer;
    const LsElfFile *file = get_file(sites, location->module);
    answer.passes_on = answer.site.is_indirect =
        file && follow_result(&answer.site, info, file, location->offset + 1);
    return answer;
}

LsSite ls_sites_find(LsSites *sites, const GArray *stacks, LsStackId stack)
{
    LsSite site = {0};
    for (guint depth = 0; depth < MOST_LOCATIONS && stack >= LS_FIRST_STACK; depth++) {
        const LsStackNode *node = &g_array_index(stacks, LsStackNode, stack);
        Answer *answer = &g_array_index(sites->answers, Answer, node->location);
        if (!answer->is_known)
            *answer = ask_location(sites, ls_symbols_location(sites->symbols, node->location));
        /* What an allocator or a wrapper is sure of stands, but a string may be further out. */
        if (!site.n_types) {
            gboolean was_indirect = site.is_indirect;
            site = answer->site;
            site.is_indirect |= was_indirect;
        }
        site.is_std_string = answer->site.is_std_string;
        if (!answer->passes_on)
            break;
        stack = node->parent;
    }
    return site;
}
