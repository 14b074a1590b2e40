#include "types/type-table.h"

struct LsTypeTable {
    LsGraph *graph;
    GHashTable *numbers;                          /* LsBlockType -> its number */
    GHashTable *proposals[LS_EVIDENCE_CLASS + 1]; /* LsType -> LsProposal */
};

struct LsProposal {
    const LsType *type;
    LsTypeKind kind;
    LsEvidence evidence;
    guint64 size;
    guint64 least_size;    /* of a struct that ends in a flexible array; otherwise 0 */
    guint16 single, array; /* numbers; 0 until they are needed */
};

G_STATIC_ASSERT(sizeof(LsBlockType) == 32); /* no padding, as it is compared by its bytes */

static guint hash_type(gconstpointer key)
{
    const LsBlockType *type = key;
    return g_direct_hash(type->name) * 31 + g_direct_hash(type->layout) + type->references;
}

static gboolean equal_types(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(LsBlockType)) == 0;
}

LsTypeTable *ls_type_table_new(LsGraph *graph, guint16 *numbers)
{
    LsBlockTypes *types = graph->types = g_new0(LsBlockTypes, 1);
    types->numbers = numbers;
    types->table = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(LsBlockType)), LS_NUMBER_STRING);
    types->names = g_string_chunk_new(4096);
    types->roles = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    LsTypeTable *table = g_new(LsTypeTable, 1);
    table->graph = graph;
    table->numbers = g_hash_table_new_full(hash_type, equal_types, g_free, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(table->proposals); i++)
        table->proposals[i] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ls_type_table_add(table,
                      (LsBlockType){"string", .shape = LS_SHAPE_STRING, .evidence = LS_EVIDENCE_CONTENTS});
    ls_type_table_add(table,
                      (LsBlockType){"std::string", .shape = LS_SHAPE_STRING, .evidence = LS_EVIDENCE_SITE});
    ls_type_table_add(table, (LsBlockType){.evidence = LS_EVIDENCE_CONFLICT});
    return table;
}

void ls_type_table_free(LsTypeTable *table)
{
    g_hash_table_unref(table->numbers);
    for (gsize i = 0; i < G_N_ELEMENTS(table->proposals); i++)
        g_hash_table_unref(table->proposals[i]);
    g_free(table);
}

static guint16 add_with_kept_name(LsTypeTable *table, const LsBlockType *type)
{
    GArray *types = table->graph->types->table;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(table->numbers, type));
    if (number || types->len > G_MAXUINT16)
        return number;
    g_hash_table_insert(table->numbers, g_memdup2(type, sizeof *type), GUINT_TO_POINTER(types->len));
    return g_array_append_vals(types, type, 1)->len - 1;
}

guint16 ls_type_table_add(LsTypeTable *table, LsBlockType type)
{
    type.name = type.name ? g_string_chunk_insert_const(table->graph->types->names, type.name) : NULL;
    return add_with_kept_name(table, &type);
}

guint16 ls_type_table_with_count(LsTypeTable *table, guint16 number, guint32 offset, guint32 references)
{
    LsBlockType type = g_array_index(table->graph->types->table, LsBlockType, number);
    if (!type.count_width || type.count_offset != offset)
        return number;
    type.references = references;
    return add_with_kept_name(table, &type);
}

/* The standard libraries' blocks, which are named for their first template argument. */
static const struct {
    const char *prefix, *before;
    LsShape shape;
    guint8 count_offset, count_width;
} wrappers[] = {
    {"std::_Sp_counted_ptr_inplace<", "", LS_SHAPE_STRUCT, 8, 4},
    {"std::_Sp_counted_ptr<", "count of ", LS_SHAPE_STRUCT, 8, 4},
    {"std::_Sp_counted_deleter<", "count of ", LS_SHAPE_STRUCT, 8, 4},
    {"std::__shared_ptr_emplace<", "", LS_SHAPE_STRUCT}, /* libc++ counts from 0 */
    {"alloc::rc::RcBox<", "", LS_SHAPE_STRUCT, 0, 8},
    {"alloc::rc::RcInner<", "", LS_SHAPE_STRUCT, 0, 8},
    {"alloc::sync::ArcInner<", "", LS_SHAPE_STRUCT, 0, 8},
    {"std::_List_node<", "node of ", LS_SHAPE_NODE},
    {"std::_Fwd_list_node<", "node of ", LS_SHAPE_NODE},
    {"std::_Rb_tree_node<", "node of ", LS_SHAPE_NODE},
    {"std::__detail::_Hash_node<", "node of ", LS_SHAPE_NODE},
};

static int find_wrapper(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        if (g_str_has_prefix(name, wrappers[i].prefix))
            return (int)i;
    }
    return -1;
}

guint16 ls_type_table_add_object(LsTypeTable *table, LsBlockType type)
{
    int wrapper = find_wrapper(type.name);
    g_autofree char *name = NULL;
    guint64 offset = 0;
    const LsType *count =
        type.layout && !type.count_width && wrapper < 0 ? ls_type_find_count(type.layout, &offset) : NULL;
    if (wrapper >= 0) {
        const char *argument = type.name + strlen(wrappers[wrapper].prefix);
        type.name = name = g_strdup_printf("%s%.*s", wrappers[wrapper].before,
                                           (int)ls_type_name_measure_argument(argument), argument);
        type.shape = wrappers[wrapper].shape;
        type.count_offset = wrappers[wrapper].count_offset;
        type.count_width = wrappers[wrapper].count_width;
    } else if (count) {
        type.count_offset = type.offset + offset;
        type.count_width = ls_type_size(count);
    }
    return ls_type_table_add(table, type);
}

/* Before C99, such an array was given one element. */
static guint64 find_flexible_array(const LsType *type)
{
    const GArray *fields = ls_type_fields(type);
    const LsTypeField *last = fields->len ? &g_array_index(fields, LsTypeField, fields->len - 1) : NULL;
    const LsType *element =
        last && ls_type_kind(last->type) == LS_TYPE_ARRAY ? ls_type_target(last->type) : NULL;
    return element && ls_type_size(last->type) <= ls_type_size(element) ? last->offset : 0;
}

LsProposal *ls_type_table_propose(LsTypeTable *table, const LsType *type, LsEvidence evidence)
{
    if (!type || !ls_type_size(type))
        return NULL;
    LsProposal *proposal = g_hash_table_lookup(table->proposals[evidence], type);
    if (!proposal) {
        proposal = g_new(LsProposal, 1);
        *proposal = (LsProposal){type, ls_type_kind(type), evidence, ls_type_size(type)};
        proposal->least_size = proposal->kind == LS_TYPE_STRUCT ? find_flexible_array(type) : 0;
        g_hash_table_insert(table->proposals[evidence], (gpointer)type, proposal);
    }
    return proposal;
}

static guint16 number_single(LsTypeTable *table, LsProposal *proposal)
{
    const char *name = proposal->single ? NULL : ls_type_name(proposal->type);
    LsShape shape = proposal->kind == LS_TYPE_STRUCT ? LS_SHAPE_STRUCT : LS_SHAPE_ARRAY;
    if (name)
        proposal->single = ls_type_table_add_object(
            table, (LsBlockType){name, proposal->type, .shape = shape, .evidence = proposal->evidence});
    return proposal->single;
}

static guint16 number_array(LsTypeTable *table, LsProposal *proposal)
{
    if (!proposal->array && ls_type_name(proposal->type)) {
        g_autofree char *name = g_strconcat(ls_type_name(proposal->type), "[]", NULL);
        proposal->array =
            ls_type_table_add(table, (LsBlockType){name, proposal->type, .shape = LS_SHAPE_ARRAY,
                                                   .evidence = proposal->evidence});
    }
    return proposal->array;
}

static guint16 fit_struct(LsTypeTable *table, LsProposal *proposal, const LsGraphBlock *block,
                          LsArrays arrays)
{
    gboolean is_whole = block->size % proposal->size == 0;
    if (block->call == LS_CALL_NEW_ARRAY ||
        (arrays == LS_ARRAYS_ANY && find_wrapper(ls_type_name(proposal->type) ?: "") < 0))
        return is_whole ? number_array(table, proposal) : 0;
    if (ls_block_may_have_size(block, proposal->size) ||
        (proposal->least_size && block->size >= proposal->least_size))
        return number_single(table, proposal);
    return is_whole && arrays != LS_ARRAYS_NONE && block->call == LS_CALL_REALLOC
               ? number_array(table, proposal)
               : 0;
}

guint16 ls_type_table_fit(LsTypeTable *table, LsProposal *proposal, guint32 number, LsArrays arrays)
{
    const LsGraph *graph = table->graph;
    const LsGraphBlock *block = &graph->blocks[number];
    if (!proposal || block->size == 0)
        return 0;
    if (proposal->kind == LS_TYPE_STRUCT)
        return fit_struct(table, proposal, block, arrays);

    guint16 known = graph->types->numbers[number];
    gboolean is_character = proposal->kind == LS_TYPE_CHARACTER;
    gboolean is_text = known == LS_CLUE_TEXT || known == LS_NUMBER_STRING;
    if (is_text || (is_character && known == LS_CLUE_SHORT_TEXT))
        return is_character ? LS_NUMBER_STRING : 0;
    /* A `char *` often stands for any memory. */
    gboolean has_pointers = graph->first_edge[number] != graph->first_edge[number + 1];
    if (arrays == LS_ARRAYS_NONE || block->size % proposal->size ||
        (has_pointers && proposal->kind != LS_TYPE_POINTER) ||
        (is_character && proposal->evidence < LS_EVIDENCE_SITE))
        return 0;
    gboolean is_single = block->size == proposal->size && arrays != LS_ARRAYS_ANY &&
                         block->call != LS_CALL_NEW_ARRAY && proposal->kind != LS_TYPE_POINTER &&
                         !is_character;
    return is_single ? number_single(table, proposal) : number_array(table, proposal);
}
