#include "scan/graph.h"

#include "base/large-array.h"

LsGraph *ls_graph_new(const LsBlockList *list)
{
    LsGraph *graph = g_new(LsGraph, 1);
    *graph = (LsGraph){ls_block_list_ref(list), list->n_blocks, list->blocks, list->stacks};
    graph->first_edge = ls_large_array_new((gsize)list->n_blocks + 1, sizeof(guint32));
    graph->roots = g_array_new(FALSE, TRUE, sizeof(LsRoot));
    graph->root_edges = g_array_new(FALSE, TRUE, sizeof(LsRootEdge));
    graph->weak_edges = g_array_new(FALSE, TRUE, sizeof(LsWeakEdge));
    graph->bookkeeping = g_array_new(FALSE, TRUE, sizeof(guint32));
    return graph;
}

static void free_types(LsBlockTypes *types)
{
    g_free(types->numbers);
    g_array_unref(types->table);
    g_string_chunk_free(types->names);
    g_hash_table_unref(types->roles);
    g_free(types);
}

void ls_graph_free(LsGraph *graph)
{
    if (!graph)
        return;
    ls_block_list_unref(graph->list);
    g_free(graph->first_edge);
    g_free(graph->edges);
    g_free(graph->edge_fields);
    g_clear_pointer(&graph->types, free_types);
    g_array_unref(graph->roots);
    g_array_unref(graph->root_edges);
    g_array_unref(graph->weak_edges);
    g_array_unref(graph->bookkeeping);
    g_clear_pointer(&graph->excused, g_array_unref);
    g_free(graph);
}

guint32 ls_graph_find_block(const LsGraph *graph, guint64 address)
{
    guint32 low = 0, high = graph->n_blocks;
    while (low < high) {
        guint32 middle = low + (high - low) / 2;
        if (graph->blocks[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return LS_NO_BLOCK;

    /* An empty block covers its own address. */
    const LsGraphBlock *block = &graph->blocks[low - 1];
    return address == block->address || address - block->address < block->size ? low - 1 : LS_NO_BLOCK;
}

GArray *ls_graph_sum_by_stack(const LsGraph *graph, const guint8 *verdicts, guint wanted)
{
    LsStackId last_stack = 0;
    for (guint32 i = 0; i < graph->n_blocks; i++)
        last_stack = MAX(last_stack, graph->stacks[i]);

    g_autofree guint32 *places = g_new0(guint32, (gsize)last_stack + 1);
    for (guint32 i = 0; i < graph->n_blocks; i++)
        if (wanted & 1u << verdicts[i])
            places[graph->stacks[i]] = TRUE;

    GArray *sums = g_array_new(FALSE, FALSE, sizeof(LsStackTotal));
    for (gsize stack = 0; stack <= last_stack; stack++) {
        if (places[stack]) {
            places[stack] = sums->len;
            g_array_append_vals(sums, &(LsStackTotal){.stack = stack}, 1);
        }
    }

    for (guint32 i = 0; i < graph->n_blocks; i++) {
        if (wanted & 1u << verdicts[i]) {
            LsStackTotal *sum = &g_array_index(sums, LsStackTotal, places[graph->stacks[i]]);
            sum->blocks++;
            sum->bytes += graph->blocks[i].size;
        }
    }
    return sums;
}
