#include "types/totals.h"

void ls_common_type_add(LsCommonType *common, const LsGraph *graph, guint32 block)
{
    const LsBlockType *type = ls_graph_type(graph, block), *first = common->first = common->first ?: type;
    common->types_differ |= type->name != first->name;
    common->places_differ |=
        type->count_offset != first->count_offset || type->count_width != first->count_width;
    common->counts_differ |= type->references != first->references;
}

LsObjectType ls_common_type_get(const LsCommonType *common)
{
    const LsBlockType *type = common->first;
    if (!type || common->types_differ)
        return (LsObjectType){0};
    if (common->places_differ)
        return (LsObjectType){g_strdup(type->name)};
    return (LsObjectType){g_strdup(type->name), type->count_offset, type->count_width,
                          common->counts_differ ? 0 : type->references};
}

static gpointer key_of(LsStackId stack, LsVerdict verdict)
{
    return GSIZE_TO_POINTER((gsize)stack * LS_N_VERDICTS + verdict);
}

void ls_type_leaks(const LsGraph *graph, const guint8 *verdicts, LsCheck *check)
{
    g_autofree LsCommonType *types = g_new0(LsCommonType, check->leaks->len + 1);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        g_hash_table_insert(by_key, key_of(leak->stack, leak->verdict), &types[i]);
    }
    for (guint32 block = 0; check->leaks->len && block < graph->n_blocks; block++) {
        LsCommonType *type = verdicts[block] == LS_VERDICT_REACHABLE
                                 ? NULL
                                 : g_hash_table_lookup(by_key, key_of(graph->stacks[block], verdicts[block]));
        if (type)
            ls_common_type_add(type, graph, block);
    }
    for (guint i = 0; i < check->leaks->len; i++)
        g_array_index(check->leaks, LsLeak, i).type = ls_common_type_get(&types[i]);
}

/* `places` maps a name, with "" for none, to its place + 1. Valid until the next call. */
static LsTypeTotal *get_total(GArray *totals, GHashTable *places, const char *name)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, name ?: ""));
    if (!place) {
        place = g_array_append_vals(totals, &(LsTypeTotal){.name = g_strdup(name)}, 1)->len;
        g_hash_table_insert(places, (gpointer)(name ?: ""), GUINT_TO_POINTER(place));
    }
    return &g_array_index(totals, LsTypeTotal, place - 1);
}

static int compare_totals(gconstpointer first, gconstpointer second)
{
    const LsTypeTotal *a = first, *b = second;
    return a->amount.bytes != b->amount.bytes ? (a->amount.bytes < b->amount.bytes ? 1 : -1)
                                              : g_strcmp0(a->name, b->name);
}

typedef struct {
    LsAmount amount;
    LsStackId stack;
    guint32 lead; /* of that stack, in a vote by Boyer and Moore's method */
} Tally;

static void add_types(const LsGraph *graph, GArray *totals, GHashTable *places)
{
    const GArray *table = graph->types->table;
    g_autofree Tally *tallies = g_new0(Tally, table->len);
    for (guint32 block = 0; block < graph->n_blocks; block++) {
        Tally *tally = &tallies[graph->types->numbers[block]];
        ls_amount_add(&tally->amount, (LsAmount){graph->blocks[block].size, 1});
        tally->stack = tally->lead ? tally->stack : graph->stacks[block];
        tally->lead += tally->stack == graph->stacks[block] ? 1 : -1;
    }
    for (guint number = 0; number < table->len; number++) {
        const Tally *tally = &tallies[number];
        if (!tally->amount.blocks)
            continue;
        LsTypeTotal *total = get_total(totals, places, g_array_index(table, LsBlockType, number).name);
        if (tally->amount.blocks > total->amount.blocks)
            total->stack = tally->stack;
        ls_amount_add(&total->amount, tally->amount);
    }
}

void ls_sum_types(const LsGraph *graph, const LsCheck *base, LsCheck *check)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    if (graph->types)
        add_types(graph, check->types, places);
    check->types_base = base ? base->number : 0;
    for (guint i = 0; base && i < base->types->len; i++) {
        const LsTypeTotal *before = &g_array_index(base->types, LsTypeTotal, i);
        if (before->amount.blocks)
            get_total(check->types, places, before->name)->before = before->amount;
    }
    g_array_sort(check->types, compare_totals);
}
