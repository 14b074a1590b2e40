#include "types/pointees.h"

#include "base/large-array.h"
#include "base/parallel.h"

enum { WORD = sizeof(guint64), AHEAD = 8, EDGES_AHEAD = 32, MOST_PREFETCHED = 4 };

/* What one word of a type points to. */
typedef struct {
    gboolean is_known;
    LsProposal *proposal; /* or NULL */
    guint16 last_number;  /* that it gave, which a block that has it already need not be tested for */
} Word;

typedef struct {
    LsGraph *graph;
    LsTypeTable *table;
    GHashTable *words; /* LsType -> a GArray of Word */
    GArray *pending;   /* guint32: blocks that got a type after the sweep had passed them */
    guint32 swept;
    guint8 *is_open; /* of each block: it points to one whose type a pointer may decide */
} Typing;

static GArray *get_words(Typing *typing, const LsType *type)
{
    GArray *words = g_hash_table_lookup(typing->words, type);
    if (!words) {
        words = g_array_new(FALSE, TRUE, sizeof(Word));
        g_hash_table_insert(typing->words, (gpointer)type, words);
    }
    return words;
}

static Word describe_word(Typing *typing, const LsType *type, guint64 offset)
{
    const LsType *member = ls_type_find_member(type, offset, NULL);
    const LsType *target = member && ls_type_kind(member) == LS_TYPE_POINTER ? ls_type_target(member) : NULL;
    return (Word){TRUE, ls_type_table_propose(typing->table, target, LS_EVIDENCE_POINTER)};
}

static Word *get_word(Typing *typing, GArray *words, const LsType *type, guint index)
{
    if (index >= words->len)
        g_array_set_size(words, index + 1);
    Word *word = &g_array_index(words, Word, index);
    if (!word->is_known)
        *word = describe_word(typing, type, (guint64)index * WORD);
    return word;
}

/* A pointer to a struct's first member looks like one to an array, so a struct that fits exactly wins. */
static void type_target(Typing *typing, Word *word, LsEdge edge)
{
    guint32 block = ls_edge_target(edge);
    guint16 *number = &typing->graph->types->numbers[block];
    LsBlockType known = *ls_graph_type(typing->graph, block);
    if (known.evidence > LS_EVIDENCE_POINTER || (*number && *number == word->last_number))
        return;
    guint16 fitted = ls_type_table_fit(typing->table, word->proposal, block, LS_ARRAYS_PLAIN);
    const LsBlockType *type = &g_array_index(typing->graph->types->table, LsBlockType, fitted);
    gboolean is_object = type->shape >= LS_SHAPE_NODE, was_object = known.shape >= LS_SHAPE_NODE;
    if (!fitted || type->name == known.name || (was_object && !is_object))
        return;
    if (known.evidence == LS_EVIDENCE_POINTER && is_object == was_object) {
        *number = LS_NUMBER_CONFLICT;
        return;
    }
    word->last_number = fitted;
    *number = *number <= LS_CLUE_LARGEST_NUMBER ? ls_type_table_with_count(typing->table, fitted, 0, *number)
                                                : fitted;
    if (block < typing->swept)
        g_array_append_val(typing->pending, block);
}

static void follow_members(Typing *typing, guint32 block)
{
    const LsGraph *graph = typing->graph;
    if (!typing->is_open[block] || !ls_graph_type(graph, block)->layout)
        return;
    const LsBlockType type = *ls_graph_type(graph, block);
    guint64 stride = type.shape == LS_SHAPE_ARRAY ? ls_type_size(type.layout) : 0;
    GArray *words = NULL;
    for (guint32 i = graph->first_edge[block]; i < graph->first_edge[block + 1] && stride % WORD == 0; i++) {
        LsEdge edge = graph->edges[i];
        guint field = stride == WORD ? 0 : graph->edge_fields[i];
        if (edge & LS_EDGE_INTERIOR || field == LS_NO_FIELD || field < type.offset / WORD ||
            ls_graph_type(graph, edge)->evidence > LS_EVIDENCE_POINTER)
            continue;
        field -= type.offset / WORD;
        words = words ?: get_words(typing, type.layout);
        Word *word = get_word(typing, words, type.layout, stride ? field % (stride / WORD) : field);
        if (word->proposal)
            type_target(typing, word, edge);
    }
}

static void follow_variables(Typing *typing, LsRootNamer *namer)
{
    const LsGraph *graph = typing->graph;
    for (guint i = 0; i < graph->root_edges->len; i++) {
        const LsRootEdge *edge = &g_array_index(graph->root_edges, LsRootEdge, i);
        LsStatic variable;
        if (edge->edge & LS_EDGE_INTERIOR ||
            ls_graph_type(graph, edge->edge)->evidence > LS_EVIDENCE_POINTER ||
            !ls_root_namer_find_variable(namer, &g_array_index(graph->roots, LsRoot, edge->root),
                                         edge->source, &variable))
            continue;
        Word word = describe_word(typing, variable.type, variable.offset);
        type_target(typing, &word, edge->edge);
    }
}

/* Where no stack gives types, they spread through the whole heap from here, and each step would miss the
 * cache. Unless these are inlined early, GCC finds them without effect and drops them. */
__attribute__((always_inline)) static inline void prefetch_targets(const LsGraph *graph, guint32 block)
{
    guint32 first = graph->first_edge[block],
            end = MIN(graph->first_edge[block + 1], first + MOST_PREFETCHED);
    for (guint32 i = first; i < end; i++) {
        __builtin_prefetch(&graph->types->numbers[ls_edge_target(graph->edges[i])]);
        __builtin_prefetch(&graph->blocks[ls_edge_target(graph->edges[i])]);
    }
}

__attribute__((always_inline)) static inline void prefetch_pending(const Typing *typing, const guint32 *next)
{
    const LsGraph *graph = typing->graph;
    __builtin_prefetch(&typing->is_open[next[3L * AHEAD]]);
    __builtin_prefetch(&graph->first_edge[next[3L * AHEAD]]);
    __builtin_prefetch(&graph->types->numbers[next[3L * AHEAD]]);
    __builtin_prefetch(&graph->edges[graph->first_edge[next[2L * AHEAD]]]);
    __builtin_prefetch(&graph->edge_fields[graph->first_edge[next[2L * AHEAD]]]);
    prefetch_targets(graph, next[AHEAD]);
}

/* What a pointer decides depends on the order, but which pointers can decide nothing does not. Finding that
 * out has most of the cache misses. */
static void find_open_blocks(guint32 first, guint32 end, gpointer data)
{
    const Typing *typing = data;
    const LsGraph *graph = typing->graph;
    for (guint32 block = first, i = graph->first_edge[first]; block < end; block++) {
        gboolean is_open = FALSE;
        for (; i < graph->first_edge[block + 1]; i++) {
            if (i + EDGES_AHEAD < graph->first_edge[end])
                __builtin_prefetch(&graph->types->numbers[ls_edge_target(graph->edges[i + EDGES_AHEAD])]);
            is_open |= ls_graph_type(graph, ls_edge_target(graph->edges[i]))->evidence <= LS_EVIDENCE_POINTER;
        }
        typing->is_open[block] = is_open;
    }
}

void ls_type_pointees(LsGraph *graph, LsTypeTable *table, LsRootNamer *namer)
{
    g_autoptr(GHashTable) words = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autofree guint8 *is_open = ls_large_array_new(graph->n_blocks, 1);
    Typing typing = {graph, table, words, pending, .is_open = is_open};
    ls_parallel_for(0, graph->n_blocks, find_open_blocks, &typing);
    follow_variables(&typing, namer);
    while (typing.swept < graph->n_blocks) {
        guint32 next = typing.swept + AHEAD;
        if (next < graph->n_blocks && is_open[next] && ls_graph_type(graph, next)->layout)
            prefetch_targets(graph, next);
        follow_members(&typing, typing.swept++);
    }
    for (guint i = 0; i < pending->len; i++) {
        if (i + 3 * AHEAD < pending->len)
            prefetch_pending(&typing, &g_array_index(pending, guint32, i));
        follow_members(&typing, g_array_index(pending, guint32, i));
    }
}
