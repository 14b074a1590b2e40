#include "types/typing.h"

#include "base/large-array.h"
#include "types/pointees.h"
#include "types/roles.h"

#include <glib-object.h>

/* What is known of one stack that has blocks. */
typedef struct {
    LsSite site;
    LsProposal *proposals[LS_MOST_SITE_TYPES];
    guint32 n_texts, n_short_texts, n_others;
} Origin;

typedef struct {
    LsGraph *graph;
    const LsClues *clues;
    const LsClasses *classes;
    const GArray *stacks;
    LsSites *sites;
    LsRootNamer *namer;
    LsTypeTable *table;
    GPtrArray *debug_infos; /* of the modules that are the program's own */
    GArray *origins;
    guint32 *origin_numbers; /* of each stack: its place in `origins` + 1, or 0 */
    GHashTable *heads;       /* a clue, a size and what the site says -> the type's number */
} Typing;

static Origin *get_origin(Typing *typing, guint32 block)
{
    LsStackId stack = typing->graph->stacks[block];
    if (G_UNLIKELY(!typing->origin_numbers[stack])) {
        Origin origin = {ls_sites_find(typing->sites, typing->stacks, stack)};
        for (guint i = 0; i < origin.site.n_types; i++)
            origin.proposals[i] =
                ls_type_table_propose(typing->table, origin.site.types[i], LS_EVIDENCE_SITE);
        typing->origin_numbers[stack] = g_array_append_vals(typing->origins, &origin, 1)->len;
    }
    return &g_array_index(typing->origins, Origin, typing->origin_numbers[stack] - 1);
}

static const LsBlockType *type_numbered(const Typing *typing, guint16 number)
{
    return &g_array_index(typing->graph->types->table, LsBlockType, number);
}

/* A struct goes before an array, which fits more easily. */
static guint16 type_by_site(Typing *typing, const Origin *origin, guint32 block)
{
    if (origin->site.is_std_string)
        return LS_NUMBER_STD_STRING;
    LsArrays arrays = origin->site.is_of_container ? LS_ARRAYS_ANY
                      : origin->site.is_indirect   ? LS_ARRAYS_NONE
                                                   : LS_ARRAYS_PLAIN;
    guint16 first = 0;
    for (guint i = 0; i < origin->site.n_types; i++) {
        guint16 number = ls_type_table_fit(typing->table, origin->proposals[i], block, arrays);
        if (type_numbered(typing, number)->shape >= LS_SHAPE_NODE)
            return number;
        first = first ?: number;
    }
    return first;
}

/* NULL if there is none, or several that differ. */
static const LsType *find_struct(const Typing *typing, const char *name)
{
    const LsType *found = NULL;
    for (guint i = 0; i < typing->debug_infos->len; i++) {
        const LsType *type = ls_debug_info_find_type(g_ptr_array_index(typing->debug_infos, i), name);
        if (type && found && ls_type_size(type) != ls_type_size(found))
            return NULL;
        found = found ?: type;
    }
    return found;
}

/* As against a struct whose first member has one. */
static gboolean has_own_vtable(const LsType *type)
{
    g_autoptr(GString) path = g_string_new(NULL);
    return ls_type_find_member(type, 0, path) && g_str_has_prefix(path->str, "_vptr");
}

static guint16 type_cpp_object(Typing *typing, LsHead head, const char *name, const LsGraphBlock *block,
                               guint16 by_site)
{
    const LsBlockType site = *type_numbered(typing, by_site);
    if (site.layout && ls_type_kind(site.layout) == LS_TYPE_STRUCT &&
        (site.shape == LS_SHAPE_ARRAY || !has_own_vtable(site.layout)))
        return by_site;
    if (head.is_repeated) {
        g_autofree char *array = g_strconcat(name, "[]", NULL);
        return by_site
                   ?: ls_type_table_add(typing->table, (LsBlockType){array, .shape = LS_SHAPE_ARRAY,
                                                                     .evidence = LS_EVIDENCE_CONTENTS});
    }
    const LsType *layout = find_struct(typing, name);
    if (layout && !ls_block_may_have_size(block, ls_type_size(layout)))
        return by_site;
    guint16 number = ls_type_table_add_object(
        typing->table,
        (LsBlockType){name, layout ?: site.layout, .shape = LS_SHAPE_STRUCT, .evidence = LS_EVIDENCE_CLASS});
    return ls_type_table_with_count(typing->table, number, sizeof(guint64), head.count);
}

/* Code that was compiled without RTTI may still have its symbols. A vtable's first two words come before the
 * address that objects hold. */
static char *name_by_symbol(const Typing *typing, guint64 vtable)
{
    const char *lead = "vtable for ";
    g_autofree char *symbol = ls_root_namer_name_data(typing->namer, vtable - 2 * sizeof vtable);
    if (!symbol || !g_str_has_prefix(symbol, lead))
        return NULL;
    g_autofree char *before = ls_root_namer_name_data(typing->namer, vtable - 2 * sizeof vtable - 1);
    return g_strcmp0(before, symbol) != 0 ? ls_type_name_simplify(symbol + strlen(lead)) : NULL;
}

static guint16 type_python_object(const Typing *typing, LsHead head, const char *name)
{
    LsBlockType type = {
        .name = name,
        .references = head.count,
        .count_offset = head.offset,
        .count_width = sizeof(guint32),
        .shape = LS_SHAPE_PYTHON,
        .evidence = LS_EVIDENCE_CLASS,
    };
    return ls_type_table_add(typing->table, type);
}

static guint16 type_by_head(Typing *typing, guint16 clue, const LsGraphBlock *block, guint16 by_site)
{
    const char *name = typing->classes->of_heads[clue - LS_CLUE_FIRST_HEAD];
    LsHead head = typing->clues->heads[clue - LS_CLUE_FIRST_HEAD];
    if (!name && (head.is_python || (block->call != LS_CALL_NEW && !(block->flags & LS_BLOCK_WALKED))))
        return by_site;
    gpointer key =
        GSIZE_TO_POINTER((head.is_python ? 0 : (guint64)block->size << 32 | (guint32)by_site << 16) | clue);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(typing->heads, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_autofree char *by_symbol = name ? NULL : name_by_symbol(typing, head.class);
    guint16 number = by_site;
    if (head.is_python)
        number = type_python_object(typing, head, name);
    else if (name || by_symbol)
        number = type_cpp_object(typing, head, name ?: by_symbol, block, by_site);
    g_hash_table_insert(typing->heads, key, GUINT_TO_POINTER(number));
    return number;
}

/* Replaces each block's clue by a number, or leaves it if it is one. */
static void type_by_own_evidence(Typing *typing)
{
    guint16 *numbers = typing->graph->types->numbers;
    for (guint32 block = 0; block < typing->graph->n_blocks; block++) {
        Origin *origin = get_origin(typing, block);
        guint16 clue = numbers[block];
        origin->n_texts += clue == LS_CLUE_TEXT;
        origin->n_short_texts += clue == LS_CLUE_SHORT_TEXT;
        origin->n_others += clue != LS_CLUE_TEXT && clue != LS_CLUE_SHORT_TEXT;
        if (clue >= LS_CLUE_FIRST_HEAD)
            numbers[block] = 0;
        guint16 number = type_by_site(typing, origin, block);
        if (clue >= LS_CLUE_FIRST_HEAD)
            numbers[block] = type_by_head(typing, clue, &typing->graph->blocks[block], number);
        else if (number)
            numbers[block] = clue && clue <= LS_CLUE_LARGEST_NUMBER
                                 ? ls_type_table_with_count(typing->table, number, 0, clue)
                                 : number;
    }
}

/* By custom, the struct of GtkLabel is `struct _GtkLabel`. */
static guint16 type_glib_class(Typing *typing, const LsGlibClass *class)
{
    g_autofree char *tag = g_strconcat("_", class->name, NULL);
    const LsType *layout = find_struct(typing, tag) ?: find_struct(typing, class->name);
    LsBlockType type = {
        .name = class->name,
        .layout = layout && ls_type_size(layout) == class->block_size - class->private_size ? layout : NULL,
        .offset = class->private_size,
        .count_offset = class->is_object ? class->private_size + offsetof(GObject, ref_count) : 0,
        .count_width = class->is_object ? sizeof(guint) : 0,
        .shape = LS_SHAPE_GOBJECT,
        .evidence = LS_EVIDENCE_CLASS,
        .is_window = class->is_window,
    };
    return ls_type_table_add(typing->table, type);
}

static void type_glib_instances(Typing *typing)
{
    const GArray *instances = typing->classes->glib->instances;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < instances->len; i++) {
        const LsGlibInstance *instance = &g_array_index(instances, LsGlibInstance, i);
        guint16 number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, instance->class));
        if (!number) {
            number = type_glib_class(typing, instance->class);
            g_hash_table_insert(numbers, (gpointer)instance->class, GUINT_TO_POINTER(number));
        }
        typing->graph->types->numbers[instance->block] = ls_type_table_with_count(
            typing->table, number, type_numbered(typing, number)->count_offset, instance->references);
    }
}

/* Numbers look like text now and then, but not most of those from one stack. */
static void type_texts(Typing *typing)
{
    guint16 *numbers = typing->graph->types->numbers;
    for (guint32 block = 0; block < typing->graph->n_blocks; block++) {
        if (numbers[block] != LS_CLUE_TEXT && numbers[block] != LS_CLUE_SHORT_TEXT)
            continue;
        const Origin *origin = get_origin(typing, block);
        if (typing->graph->blocks[block].flags & LS_BLOCK_WALKED)
            numbers[block] = LS_NUMBER_STRING;
        else if (origin->n_texts && origin->n_texts + origin->n_short_texts >= origin->n_others)
            numbers[block] = LS_NUMBER_STRING;
    }
}

static guint hash_key(gconstpointer key)
{
    return GPOINTER_TO_SIZE(key) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32;
}

static GPtrArray *list_debug_infos(const GArray *modules, LsRootNamer *namer)
{
    GPtrArray *infos = g_ptr_array_new();
    for (guint i = 0; i < modules->len; i++) {
        LsDebugInfo *info = ls_root_namer_get_debug_info(namer, &g_array_index(modules, LsMappedModule, i));
        if (info)
            g_ptr_array_add(infos, info);
    }
    return infos;
}

void ls_find_types(LsScan *scan, const LsClasses *classes, const GArray *stacks, LsSites *sites,
                   LsSymbolizer *symbolizer)
{
    g_autoptr(LsTypeTable) table = ls_type_table_new(scan->graph, g_steal_pointer(&scan->clues->of_blocks));
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(Origin));
    g_autofree guint32 *origin_numbers = ls_large_array_new(stacks->len, sizeof(guint32));
    g_autoptr(GHashTable) heads = g_hash_table_new(hash_key, NULL);
    g_autoptr(LsRootNamer) namer = ls_root_namer_new(scan, symbolizer);
    g_autoptr(GPtrArray) infos = list_debug_infos(scan->areas->modules, namer);
    Typing typing = {scan->graph, scan->clues, classes, stacks,         sites, namer,
                     table,       infos,       origins, origin_numbers, heads};

    ls_sites_begin(sites);
    type_by_own_evidence(&typing);
    type_glib_instances(&typing);
    if (infos->len)
        ls_type_pointees(scan->graph, table, namer);
    type_texts(&typing);
    ls_sites_end(sites);
    ls_find_roles(scan, classes->glib, namer);
    g_clear_pointer(&scan->clues, ls_clues_free);
}
