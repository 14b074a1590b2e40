#include "support/made-up-heap.h"

#include "base/large-array.h"
#include "graph/dominators.h"

struct MadeUpHeap {
    GArray *blocks, *stacks;
    GArray *pointers; /* LsLink */
    GArray *roots, *root_edges;
    guint64 next_address;
};

MadeUpHeap *made_up_heap(void)
{
    MadeUpHeap *heap = g_new(MadeUpHeap, 1);
    *heap = (MadeUpHeap){
        .blocks = g_array_new(FALSE, FALSE, sizeof(LsGraphBlock)),
        .stacks = g_array_new(FALSE, FALSE, sizeof(LsStackId)),
        .pointers = g_array_new(FALSE, FALSE, sizeof(LsLink)),
        .roots = g_array_new(FALSE, FALSE, sizeof(LsRoot)),
        .root_edges = g_array_new(FALSE, FALSE, sizeof(LsRootEdge)),
        .next_address = 0x1000,
    };
    return heap;
}

guint32 made_up_block(MadeUpHeap *heap, LsStackId stack, guint64 size)
{
    LsGraphBlock block = {.address = heap->next_address, .size = size};
    heap->next_address += size + 16;
    g_array_append_val(heap->blocks, block);
    g_array_append_val(heap->stacks, stack);
    return heap->blocks->len - 1;
}

guint32 made_up_list(MadeUpHeap *heap, guint32 count, LsStackId stack, guint period, guint64 size)
{
    guint32 first = made_up_block(heap, stack, size);
    for (guint32 i = 1; i < count; i++)
        made_up_pointer(heap, first + i - 1, made_up_block(heap, stack + i % period, size));
    return first;
}

void made_up_pointer(MadeUpHeap *heap, guint32 from, LsEdge to)
{
    g_array_append_vals(heap->pointers, &(LsLink){from, to}, 1);
}

void made_up_root(MadeUpHeap *heap, LsHolderKind kind, char name, LsEdge to)
{
    if (heap->roots->len == 0 || g_array_index(heap->roots, LsRoot, heap->roots->len - 1).kind != kind)
        g_array_append_vals(heap->roots, &(LsRoot){.kind = kind}, 1);
    g_array_append_vals(heap->root_edges, &(LsRootEdge){(guint64)name, heap->roots->len - 1, to}, 1);
}

char *made_up_root_name(const LsRoot *root, guint64 source, LsHolder *details, gpointer data)
{
    return g_strnfill(1, (char)source);
}

LsGraph *made_up_graph(MadeUpHeap *heap)
{
    g_autoptr(LsBlockList) list = ls_block_list_new(heap->blocks->len);
    for (guint32 i = 0; i < heap->blocks->len; i++)
        ls_block_list_add(list, g_array_index(heap->blocks, LsGraphBlock, i),
                          g_array_index(heap->stacks, LsStackId, i), 0);
    LsGraph *graph = ls_graph_new(list);
    g_array_append_vals(graph->roots, heap->roots->data, heap->roots->len);
    g_array_append_vals(graph->root_edges, heap->root_edges->data, heap->root_edges->len);

    const LsLink *pointers = (const LsLink *)heap->pointers->data;
    graph->edges = ls_large_array_new(heap->pointers->len, sizeof(LsEdge));
    for (guint i = 0; i < heap->pointers->len; i++)
        graph->first_edge[pointers[i].from]++;
    for (guint32 i = 0; i < graph->n_blocks; i++)
        graph->first_edge[i + 1] += graph->first_edge[i];
    for (guint i = heap->pointers->len; i-- > 0;)
        graph->edges[--graph->first_edge[pointers[i].from]] = pointers[i].to;

    GArray *arrays[] = {heap->blocks, heap->stacks, heap->pointers, heap->roots, heap->root_edges};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(heap);
    return graph;
}

static LsEdge random_edge(GRand *random, gint32 n_blocks)
{
    return (LsEdge)g_rand_int_range(random, 0, n_blocks) |
           (g_rand_int_range(random, 0, 6) ? 0 : LS_EDGE_INTERIOR);
}

LsGraph *made_up_random_graph(GRand *random)
{
    MadeUpHeap *heap = made_up_heap();
    gint32 n = g_rand_int_range(random, 1, 61);
    for (gint32 i = 0; i < n; i++) {
        made_up_block(heap, g_rand_int_range(random, 2, 10), g_rand_int_range(random, 0, 500));
        gint32 flags = g_rand_int_range(random, 0, 60);
        g_array_index(heap->blocks, LsGraphBlock, i).flags = flags == 1   ? LS_BLOCK_IGNORED
                                                             : flags == 2 ? LS_BLOCK_RUNTIME
                                                                          : 0;
    }
    for (gint32 i = g_rand_int_range(random, 0, 2 * n); i > 0; i--) {
        guint32 from = g_rand_int_range(random, 0, n);
        made_up_pointer(heap, from, random_edge(random, n));
    }
    for (gint32 i = g_rand_int_range(random, 0, 5); i > 0; i--) {
        LsHolderKind kind = g_rand_int_range(random, 0, LS_HOLDER_SEVERAL);
        made_up_root(heap, kind, (char)('a' + kind), random_edge(random, n));
    }
    return made_up_graph(heap);
}
