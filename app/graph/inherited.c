#include "graph/inherited.h"

static LsUnreachedBlock *block_at(const GArray *blocks, guint index)
{
    return &g_array_index(blocks, LsUnreachedBlock, index);
}

static void append(GArray *blocks, const LsGraph *graph, guint32 block, LsVerdict verdict)
{
    g_array_append_vals(
        blocks, &(LsUnreachedBlock){graph->blocks[block].address, graph->blocks[block].size, verdict}, 1);
}

GArray *ls_list_unreached(const LsGraph *graph, const guint8 *verdicts)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(LsUnreachedBlock));
    const GArray *excused = graph->excused;
    for (guint32 i = 0, next = 0; i < graph->n_blocks; i++) {
        gboolean is_excused = excused && next < excused->len && g_array_index(excused, guint32, next) == i;
        next += is_excused;
        if (is_excused || verdicts[i] != LS_VERDICT_REACHABLE)
            append(blocks, graph, i, verdicts[i]);
    }
    return blocks;
}

/* Sets the marks of all blocks that the stack's lead to, and goes no further at a block that has one. */
static void flood(const LsGraph *graph, GArray *stack, guint8 *marks)
{
    while (stack->len) {
        guint32 block = g_array_index(stack, guint32, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        if (block == LS_NO_BLOCK || marks[block])
            continue;
        marks[block] = TRUE;
        for (guint32 i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
            guint32 target = ls_edge_target(graph->edges[i]);
            if (!marks[target])
                g_array_append_val(stack, target);
        }
    }
}

GArray *ls_list_dropped(const LsGraph *graph, const guint8 *verdicts, const guint64 *locals)
{
    g_autofree guint8 *is_held = g_malloc(graph->n_blocks);
    for (guint32 i = 0; i < graph->n_blocks; i++)
        is_held[i] = verdicts[i] == LS_VERDICT_REACHABLE || !(graph->blocks[i].flags & LS_BLOCK_INHERITED);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; locals && i < LS_MOST_FORK_LOCALS; i++)
        g_array_append_vals(stack, &(guint32){ls_graph_find_block(graph, locals[i])}, 1);
    flood(graph, stack, is_held);

    GArray *dropped = g_array_new(FALSE, FALSE, sizeof(LsUnreachedBlock));
    for (guint32 i = 0; i < graph->n_blocks; i++) {
        if (!is_held[i] && graph->blocks[i].flags & LS_BLOCK_FROM_OWN_CODE)
            append(dropped, graph, i, verdicts[i]);
    }
    return dropped;
}

/* The entry for that block, or NULL. `next` starts at 0, and the addresses rise from call to call. */
static const LsUnreachedBlock *find(const GArray *blocks, guint *next, guint64 address, guint64 size)
{
    while (*next < blocks->len && block_at(blocks, *next)->address < address)
        ++*next;
    const LsUnreachedBlock *block = *next < blocks->len ? block_at(blocks, *next) : NULL;
    return block && block->address == address && block->size == size ? block : NULL;
}

void ls_dropped_remove_unreached(GArray *dropped, const GArray *unreached)
{
    guint kept = 0;
    for (guint i = 0, next = 0; i < dropped->len; i++) {
        LsUnreachedBlock block = *block_at(dropped, i);
        const LsUnreachedBlock *same = find(unreached, &next, block.address, block.size);
        /* A pointer into its middle is still more than the child has. */
        if (!same || (same->verdict == LS_VERDICT_POSSIBLE && block.verdict != LS_VERDICT_POSSIBLE))
            *block_at(dropped, kept++) = block;
    }
    g_array_set_size(dropped, kept);
}

void ls_dropped_keep_shared(GArray *dropped, const LsGraph *graph)
{
    g_autofree guint8 *is_shared = g_malloc0(graph->n_blocks);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; i < graph->root_edges->len; i++) {
        const LsRootEdge *edge = &g_array_index(graph->root_edges, LsRootEdge, i);
        if (g_array_index(graph->roots, LsRoot, edge->root).kind == LS_HOLDER_GLOBAL)
            g_array_append_vals(stack, &(guint32){ls_edge_target(edge->edge)}, 1);
    }
    flood(graph, stack, is_shared);

    guint kept = 0;
    for (guint i = 0; i < dropped->len; i++) {
        guint32 block = ls_graph_find_block(graph, block_at(dropped, i)->address);
        if (block != LS_NO_BLOCK && is_shared[block])
            *block_at(dropped, kept++) = *block_at(dropped, i);
    }
    g_array_set_size(dropped, kept);
}

void ls_dropped_keep_live(GArray *dropped, const LsHeap *heap, const LsFork *fork)
{
    guint kept = 0;
    for (guint i = 0; i < dropped->len; i++) {
        const LsBlock *block = ls_heap_find(heap, block_at(dropped, i)->address);
        if (block && block->birth <= fork->time)
            *block_at(dropped, kept++) = *block_at(dropped, i);
    }
    g_array_set_size(dropped, kept);
}

GArray *ls_list_excused(const LsGraph *graph, const guint8 *verdicts, const GArray *dropped)
{
    GArray *excused = g_array_new(FALSE, FALSE, sizeof(guint32));
    guint next = 0;
    for (guint32 i = 0; i < graph->n_blocks; i++) {
        const LsGraphBlock *block = &graph->blocks[i];
        if (verdicts[i] != LS_VERDICT_REACHABLE && block->flags & LS_BLOCK_INHERITED &&
            !find(dropped, &next, block->address, block->size))
            g_array_append_val(excused, i);
    }
    return excused;
}
