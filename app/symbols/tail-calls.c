/* A function that ends in a jump leaves no frame. DWARF's call sites tell which jumps it has. */
#include "symbols/debug-info-private.h"
#include "symbols/variables.h"

enum { MOST_FUNCTIONS = 64 };

static void collect_call_sites(Dwarf_Die *scope, GArray *sites, guint depth)
{
    Dwarf_Die die;
    for (gboolean more = depth < LS_DEEPEST_NESTING && ls_die_first_child(scope, &die); more;
         more = ls_die_next(&die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            g_array_append_val(sites, die);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            collect_call_sites(&die, sites, depth + 1);
    }
}

static GArray *list_call_sites(Dwarf_Die *function)
{
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    collect_call_sites(function, sites, 0);
    return sites;
}

static guint64 address_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address = 0;
    return dwarf_formaddr(dwarf_attr(die, name, &attribute), &address) == 0 ? address : 0;
}

static guint64 find_address_after(Dwarf_Die *site)
{
    return address_attribute(site, DW_AT_call_return_pc) ?: address_attribute(site, DW_AT_low_pc);
}

static gboolean find_callee(Dwarf_Die *site, Dwarf_Die *callee)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(site, DW_AT_call_origin, &attribute)
                                 ?: dwarf_attr(site, DW_AT_abstract_origin, &attribute),
                             callee) != NULL;
}

/* A function that is also inlined has its code in another DIE, which names the first as its origin. */
static Dwarf_Die *find_code(LsDebugInfo *info, Dwarf_Die *callee)
{
    if (ls_die_has_code(callee))
        return callee;
    Dwarf_Die *code = NULL;
    guint n_copies = 0;
    for (guint i = 0; i < info->function_dies->len; i++) {
        Dwarf_Die *function = g_ptr_array_index(info->function_dies, i);
        Dwarf_Die origin;
        if (ls_die_follow(function, DW_AT_abstract_origin, &origin) && origin.addr == callee->addr) {
            code = function;
            n_copies++;
        }
    }
    if (code)
        return n_copies == 1 ? code : NULL;
    const char *symbol = dwarf_hasattr_integrate(callee, DW_AT_external) ? ls_die_symbol(callee) : NULL;
    return symbol ? ls_debug_index_find_function(info, symbol) : NULL;
}

static void add_tail_calls(LsDebugInfo *info, Dwarf_Die *callee, GHashTable *seen, GArray *calls)
{
    Dwarf_Die *function = find_code(info, callee);
    if (!function || g_hash_table_size(seen) >= MOST_FUNCTIONS || !g_hash_table_add(seen, function->addr))
        return;
    g_autoptr(GArray) sites = list_call_sites(function);
    for (guint i = 0; i < sites->len; i++) {
        Dwarf_Die *site = &g_array_index(sites, Dwarf_Die, i);
        if (!dwarf_hasattr(site, DW_AT_call_tail_call) && !dwarf_hasattr(site, DW_AT_GNU_tail_call))
            continue;
        Dwarf_Die next;
        gboolean is_direct = find_callee(site, &next);
        LsTailCall call = {address_attribute(site, DW_AT_call_pc) ?: find_address_after(site) - 1,
                           is_direct ? ls_die_symbol(&next) : NULL};
        g_array_append_val(calls, call);
        if (is_direct)
            add_tail_calls(info, &next, seen, calls);
    }
}

GArray *ls_debug_info_list_tail_calls(LsDebugInfo *info, guint64 address)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(LsTailCall));
    if (!info)
        return calls;
    LS_LOCK_DEBUG_INFO(info);
    Dwarf_Die *caller = ls_debug_info_find_function(info, address);
    if (!caller)
        return calls;
    g_autoptr(GArray) sites = list_call_sites(caller);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < sites->len; i++) {
        Dwarf_Die *site = &g_array_index(sites, Dwarf_Die, i);
        Dwarf_Die callee;
        if (find_address_after(site) == address + 1 && find_callee(site, &callee))
            add_tail_calls(info, &callee, seen, calls);
    }
    return calls;
}
