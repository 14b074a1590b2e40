#include "symbols/variables.h"

#include "symbols/debug-info-private.h"

gboolean ls_debug_info_find_static(LsDebugInfo *info, guint64 address, LsStatic *variable)
{
    if (!info)
        return FALSE;
    LS_LOCK_DEBUG_INFO(info);
    guint64 start = 0;
    Dwarf_Die *die = ls_debug_index_find_static(info, address, &start);
    if (!die)
        return FALSE;
    *variable = (LsStatic){ls_die_string(die, DW_AT_name), ls_type_of(info, die), address - start};
    return variable->name && variable->type;
}

const LsType *ls_debug_info_find_type(LsDebugInfo *info, const char *name)
{
    if (!info)
        return NULL;
    LS_LOCK_DEBUG_INFO(info);
    const Dwarf_Die *die = ls_debug_index_find_type(info, name);
    return die ? ls_type_from_die(info, *die) : NULL;
}

GArray *ls_debug_info_list_functions(LsDebugInfo *info, guint64 address)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(LsFunctionResult));
    if (!info)
        return functions;
    LS_LOCK_DEBUG_INFO(info);
    const Dwarf_Die *outermost = ls_debug_info_find_function(info, address);
    if (!outermost)
        return functions;
    Dwarf_Die die = *outermost;
    do {
        LsFunctionResult function = {ls_die_string(&die, DW_AT_name), ls_type_of(info, &die)};
        g_array_append_val(functions, function);
    } while (ls_die_find_inlined_call(&die, address, &die));
    return functions;
}

typedef struct {
    LsDebugInfo *info;
    guint64 address;
    gboolean has_frame_base;
    LsLocal frame_base; /* only its place */
    GArray *locals;
    gboolean lists_placeless;
} Search;

/* The operations of an attribute that apply at an address. Returns their number. */
static size_t read_expression(Dwarf_Die *die, unsigned name, guint64 address, Dwarf_Op **operations)
{
    Dwarf_Attribute attribute;
    size_t length = 0;
    return dwarf_getlocation_addr(dwarf_attr(die, name, &attribute), address, operations, &length, 1) == 1
               ? length
               : 0;
}

static gboolean set_place(LsLocal *local, LsStorage storage, guint64 dwarf_register, guint64 displacement)
{
    local->storage = storage;
    local->dwarf_register = dwarf_register;
    local->displacement = (gint64)displacement;
    return TRUE;
}

static gboolean decode_operation(const Search *search, const Dwarf_Op *operation, LsLocal *local)
{
    guint atom = operation->atom;
    const LsLocal *base = &search->frame_base;
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
        return set_place(local, LS_IN_REGISTER, atom - DW_OP_reg0, 0);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return set_place(local, LS_AT_REGISTER, atom - DW_OP_breg0, operation->number);
    if (atom == DW_OP_regx)
        return set_place(local, LS_IN_REGISTER, operation->number, 0);
    if (atom == DW_OP_bregx)
        return set_place(local, LS_AT_REGISTER, operation->number, operation->number2);
    if (atom == DW_OP_call_frame_cfa)
        return set_place(local, LS_AT_CFA, 0, 0);
    if (atom == DW_OP_fbreg && search->has_frame_base)
        return set_place(local, base->storage == LS_AT_CFA ? LS_AT_CFA : LS_AT_REGISTER, base->dwarf_register,
                         base->displacement + operation->number);
    return FALSE;
}

/* FALSE for a value that is computed, and so is stored nowhere. */
static gboolean decode_place(const Search *search, const Dwarf_Op *operations, size_t length, LsLocal *local)
{
    if (length == 2 && search->lists_placeless && operations[0].atom >= DW_OP_addr &&
        operations[0].atom <= DW_OP_lit31 && operations[1].atom == DW_OP_stack_value)
        return set_place(local, LS_CONSTANT, 0, 0);
    if (length == 0 || !decode_operation(search, operations, local))
        return FALSE;
    if (length == 1)
        return TRUE;
    if (operations[length - 1].atom != DW_OP_stack_value || local->storage == LS_IN_REGISTER)
        return FALSE;
    if (length == 2 && local->storage == LS_AT_REGISTER && local->displacement == 0)
        return set_place(local, LS_IN_REGISTER, local->dwarf_register, 0);
    return length == 3 && operations[1].atom == DW_OP_deref;
}

static void add_pieces(Search *search, Dwarf_Die *variable, LsLocal local)
{
    Dwarf_Op *operations = NULL;
    size_t length = read_expression(variable, DW_AT_location, search->address, &operations);
    local.name = ls_die_string(variable, DW_AT_name);
    local.id = dwarf_dieoffset(variable);
    local.type =
        (length || search->lists_placeless) && local.name ? ls_type_of(search->info, variable) : NULL;
    if (!local.type)
        return;
    guint n_before = search->locals->len;
    size_t start = 0;
    for (size_t i = 0; i < length && operations[i].atom != DW_OP_bit_piece; i++) {
        if (operations[i].atom != DW_OP_piece)
            continue;
        local.size = operations[i].number;
        if (decode_place(search, operations + start, i - start, &local))
            g_array_append_val(search->locals, local);
        local.offset += local.size;
        start = i + 1;
    }
    local.size = ls_type_size(local.type);
    if (start == 0 && decode_place(search, operations, length, &local))
        g_array_append_val(search->locals, local);
    if (search->lists_placeless && search->locals->len == n_before && set_place(&local, LS_NOWHERE, 0, 0))
        g_array_append_val(search->locals, local);
}

/* `local` has what the scope's variables share. */
static void add_scope(Search *search, Dwarf_Die *scope, LsLocal local, guint depth)
{
    Dwarf_Die die;
    for (gboolean more = ls_die_first_child(scope, &die); more; more = ls_die_next(&die)) {
        local.is_parameter = dwarf_tag(&die) == DW_TAG_formal_parameter;
        if (local.is_parameter || dwarf_tag(&die) == DW_TAG_variable)
            add_pieces(search, &die, local);
    }
    for (gboolean more = depth < LS_DEEPEST_NESTING && ls_die_first_child(scope, &die); more;
         more = ls_die_next(&die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_lexical_block &&
            (!ls_die_has_code(&die) || dwarf_haspc(&die, search->address) > 0)) {
            add_scope(search, &die, local, depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, search->address) > 0) {
            LsLocal inner = {.function = ls_die_string(&die, DW_AT_name),
                             .inline_depth = local.inline_depth + 1};
            add_scope(search, &die, inner, depth + 1);
        }
    }
}

static GArray *list_variables(LsDebugInfo *info, guint64 address, gboolean lists_placeless)
{
    Search search = {.info = info,
                     .address = address,
                     .locals = g_array_new(FALSE, FALSE, sizeof(LsLocal)),
                     lists_placeless};
    if (!info)
        return search.locals;
    LS_LOCK_DEBUG_INFO(info);
    Dwarf_Die *function = ls_debug_info_find_function(info, address);
    if (!function)
        return search.locals;
    Dwarf_Op *base = NULL;
    search.has_frame_base = read_expression(function, DW_AT_frame_base, address, &base) == 1 &&
                            decode_operation(&search, base, &search.frame_base);
    add_scope(&search, function, (LsLocal){.function = ls_die_string(function, DW_AT_name)}, 0);
    return search.locals;
}

GArray *ls_debug_info_list_locals(LsDebugInfo *info, guint64 address)
{
    return list_variables(info, address, FALSE);
}

GArray *ls_debug_info_list_scope(LsDebugInfo *info, guint64 address)
{
    return list_variables(info, address, TRUE);
}
