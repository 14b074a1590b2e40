/* What cannot be found through a code address: statics, the definitions of types, and functions by name. */
#include "base/range-index.h"
#include "symbols/debug-info-private.h"
#include "symbols/line-program.h"

typedef struct {
    Dwarf_Die die;
    guint64 start;
} Static;

typedef struct {
    Dwarf_Die die;
    gboolean is_ambiguous;
} Definition;

struct LsDebugIndex {
    GPtrArray *statics;
    GArray *static_ranges;
    GHashTable *types;     /* scoped name -> Definition */
    GHashTable *functions; /* symbol -> Definition, for those that other units can call */
};

/* 0 unless the whole variable is at one fixed address. */
static guint64 find_fixed_address(Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    Dwarf_Block block;
    if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &location), &block) != 0 || block.length == 0)
        return 0;
    /* Tested on the raw bytes, since libdw keeps each expression that it decodes. */
    guint8 first = block.data[0];
    Dwarf_Op *operations = NULL;
    size_t n_operations = 0;
    if ((first != DW_OP_addr && first != DW_OP_addrx && first != DW_OP_GNU_addr_index) ||
        dwarf_getlocation(&location, &operations, &n_operations) != 0 || n_operations != 1)
        return 0;
    Dwarf_Attribute entry;
    Dwarf_Addr address = operations->number;
    if (first != DW_OP_addr &&
        (dwarf_getlocation_attr(&location, operations, &entry) != 0 || dwarf_formaddr(&entry, &address) != 0))
        return 0;
    return address;
}

static void add_static(LsDebugIndex *index, Dwarf_Die *variable)
{
    guint64 start = find_fixed_address(variable);
    Dwarf_Die type;
    if (start < LS_FIRST_KEPT_ADDRESS || !ls_die_follow(variable, DW_AT_type, &type))
        return;
    Dwarf_Word size = 0;
    if (dwarf_aggregate_size(&type, &size) != 0)
        size = 1;
    Static *entry = g_memdup2(&(Static){*variable, start}, sizeof *entry);
    g_ptr_array_add(index->statics, entry);
    ls_range_index_add(index->static_ranges, start, start + size, entry);
}

static gboolean have_same_number(Dwarf_Die *a, Dwarf_Die *b, unsigned name)
{
    Dwarf_Word in_a = 0;
    Dwarf_Word in_b = 0;
    ls_die_number(a, name, &in_a);
    ls_die_number(b, name, &in_b);
    return in_a == in_b;
}

/* Two C files may each have a `struct node` of their own. */
static void add_definition(GHashTable *table, const char *name, Dwarf_Die *die)
{
    Definition *known = g_hash_table_lookup(table, name);
    if (!known)
        g_hash_table_insert(table, g_strdup(name), g_memdup2(&(Definition){.die = *die}, sizeof *known));
    else if (!have_same_number(&known->die, die, DW_AT_byte_size) ||
             !have_same_number(&known->die, die, DW_AT_decl_line))
        known->is_ambiguous = TRUE;
}

static void add_function(LsDebugIndex *index, Dwarf_Die *function)
{
    const char *symbol = ls_die_has_code(function) && dwarf_hasattr_integrate(function, DW_AT_external)
                             ? ls_die_symbol(function)
                             : NULL;
    if (symbol)
        add_definition(index->functions, symbol, function);
}

/* `scope` is NULL within a function, whose types no other unit can name. */
static void add_children(LsDebugIndex *index, Dwarf_Die *parent, GString *scope, guint depth)
{
    Dwarf_Die die;
    for (gboolean more = depth < LS_DEEPEST_NESTING && ls_die_first_child(parent, &die); more;
         more = ls_die_next(&die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable) {
            add_static(index, &die);
        } else if (tag == DW_TAG_lexical_block ||
                   (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))) {
            if (tag == DW_TAG_subprogram)
                add_function(index, &die);
            add_children(index, &die, NULL, depth + 1);
        } else if (scope && (tag == DW_TAG_namespace || ls_tag_has_members(tag))) {
            gsize length = scope->len;
            const char *name = dwarf_diename(&die);
            g_string_append(scope, name ?: "");
            if (name && tag != DW_TAG_namespace && !dwarf_hasattr(&die, DW_AT_declaration))
                add_definition(index->types, scope->str, &die);
            add_children(index, &die, name ? g_string_append(scope, "::") : scope, depth + 1);
            g_string_truncate(scope, length);
        }
    }
}

/* Type units, and the partial units that dwz makes. */
static void add_units_without_code(LsDebugIndex *index, Dwarf *dwarf, GString *scope)
{
    Dwarf_CU *cu = NULL;
    Dwarf_Die die;
    guint8 type = 0;
    while (dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL) == 0) {
        if (type == DW_UT_partial || type == DW_UT_type)
            add_children(index, &die, scope, 0);
    }
}

static void free_index(LsDebugIndex *index)
{
    g_ptr_array_unref(index->statics);
    g_array_unref(index->static_ranges);
    g_hash_table_unref(index->types);
    g_hash_table_unref(index->functions);
    g_free(index);
}

static LsDebugIndex *get_index(LsDebugInfo *info)
{
    if (info->index)
        return info->index;
    LsDebugIndex *index = info->index = g_new0(LsDebugIndex, 1);
    info->free_index = free_index;
    index->statics = g_ptr_array_new_with_free_func(g_free);
    index->static_ranges = ls_range_index_new();
    index->types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    index->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) scope = g_string_new(NULL);
    for (guint i = 0; i < info->units->len && !info->package; i++)
        add_children(index, ls_unit_contents(info, g_ptr_array_index(info->units, i)), scope, 0);
    add_units_without_code(index, info->dwarf, scope);
    add_units_without_code(index, info->shared_dwarf, scope);
    ls_range_index_seal(index->static_ranges);
    return index;
}

Dwarf_Die *ls_debug_index_find_static(LsDebugInfo *info, guint64 address, guint64 *start)
{
    Static *entry = ls_range_index_find(get_index(info)->static_ranges, address, NULL);
    if (!entry)
        return NULL;
    *start = entry->start;
    return &entry->die;
}

static Dwarf_Die *find_definition(GHashTable *table, const char *name)
{
    Definition *definition = g_hash_table_lookup(table, name);
    return definition && !definition->is_ambiguous ? &definition->die : NULL;
}

Dwarf_Die *ls_debug_index_find_type(LsDebugInfo *info, const char *scoped_name)
{
    return find_definition(get_index(info)->types, scoped_name);
}

Dwarf_Die *ls_debug_index_find_function(LsDebugInfo *info, const char *symbol)
{
    return find_definition(get_index(info)->functions, symbol);
}
