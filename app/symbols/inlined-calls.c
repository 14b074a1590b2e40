#include "symbols/inlined-calls.h"

#include "symbols/debug-info-private.h"

typedef struct {
    gboolean (*is_wanted)(const char *symbol, gpointer data);
    gpointer data;
    guint most;
    GArray *found;
} Search;

static gboolean is_copy(Dwarf_Die *die)
{
    Dwarf_Word convention;
    return dwarf_tag(die) == DW_TAG_inlined_subroutine ||
           (dwarf_tag(die) == DW_TAG_subprogram &&
            ls_die_number(die, DW_AT_calling_convention, &convention) && convention == DW_CC_nocall);
}

static void add_copy(const Search *search, const LsUnit *unit, Dwarf_Die *die)
{
    const char *symbol = ls_die_symbol(die);
    /* gcc gives no linkage name to a method of a local class, which may well be called "free". */
    if (!symbol || !search->is_wanted(symbol, search->data) ||
        (symbol[0] != '_' && !dwarf_hasattr_integrate(die, DW_AT_external)))
        return;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        g_array_append_vals(search->found, &(LsInlinedCode){unit->base + start, unit->base + end, symbol}, 1);
}

static void search_below(const Search *search, const LsUnit *unit, Dwarf_Die *parent, guint depth)
{
    Dwarf_Die die;
    if (depth > LS_DEEPEST_NESTING || !ls_die_first_child(parent, &die))
        return;
    do {
        if (is_copy(&die))
            add_copy(search, unit, &die);
        search_below(search, unit, &die, depth + 1);
    } while (search->found->len < search->most && ls_die_next(&die));
}

GArray *ls_debug_info_find_inlined(LsDebugInfo *info,
                                   gboolean (*is_wanted)(const char *symbol, gpointer data), gpointer data,
                                   guint most)
{
    LS_LOCK_DEBUG_INFO(info);
    Search search = {is_wanted, data, most, g_array_new(FALSE, FALSE, sizeof(LsInlinedCode))};
    for (guint i = 0; i < info->units->len && search.found->len < most; i++)
        search_below(&search, info->units->pdata[i], ls_unit_contents(info, info->units->pdata[i]), 0);
    return search.found;
}

gboolean ls_debug_info_covers(LsDebugInfo *info, guint64 address)
{
    LS_LOCK_DEBUG_INFO(info);
    return ls_debug_info_find_function(info, address) != NULL;
}

static void list_below(Dwarf_Die *parent, guint depth, GHashTable *symbols)
{
    Dwarf_Die die;
    if (depth > LS_DEEPEST_NESTING || !ls_die_first_child(parent, &die))
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine && ls_die_symbol(&die))
            g_hash_table_add(symbols, (gpointer)ls_die_symbol(&die));
        list_below(&die, depth + 1, symbols);
    } while (ls_die_next(&die));
}

void ls_debug_info_list_inlined(LsDebugInfo *info, guint64 address, GHashTable *symbols)
{
    LS_LOCK_DEBUG_INFO(info);
    Dwarf_Die *function = ls_debug_info_find_function(info, address);
    if (function)
        list_below(function, 0, symbols);
}
