#include "graph/links.h"

/* Thousands of chains may run through one large table. */
enum { MOST_EDGES = 1024 };

gint64 ls_edge_offset_in_layout(const LsGraph *graph, guint32 block, guint32 edge_number)
{
    const LsBlockType *type = ls_graph_type(graph, block);
    if (!type->layout || graph->edge_fields[edge_number] == LS_NO_FIELD)
        return -1;
    gint64 offset = (gint64)sizeof(guint64) * graph->edge_fields[edge_number] - type->offset;
    return offset < 0                      ? -1
           : type->shape == LS_SHAPE_ARRAY ? offset % (gint64)ls_type_size(type->layout)
                                           : offset;
}

char *ls_edge_name_member(const LsGraph *graph, guint32 block, guint32 edge_number)
{
    gint64 offset = ls_edge_offset_in_layout(graph, block, edge_number);
    if (offset < 0)
        return NULL;
    GString *path = g_string_new(NULL);
    ls_type_find_member(ls_graph_type(graph, block)->layout, offset, path);
    return g_string_free(path, path->len == 0);
}

/* A pointer to the start goes before one into the middle. */
static char *name_link(const LsGraph *graph, guint32 block, guint32 next)
{
    guint32 first = graph->first_edge[block], end = MIN(graph->first_edge[block + 1], first + MOST_EDGES);
    guint32 found = end;
    for (guint32 i = first; i < end && (found == end || graph->edges[found] != next); i++) {
        if (ls_edge_target(graph->edges[i]) == next)
            found = i;
    }
    return found < end ? ls_edge_name_member(graph, block, found) : NULL;
}

LsHolder ls_describe_block(const LsGraph *graph, guint32 block, guint32 next)
{
    const LsBlockType *type = ls_graph_type(graph, block);
    return (LsHolder){
        .kind = LS_HOLDER_BLOCK,
        .stack = graph->stacks[block],
        .count = 1,
        .type = g_strdup(type->name),
        .field = type->layout && next != LS_NO_BLOCK ? name_link(graph, block, next) : NULL,
    };
}

void ls_merge_steps(LsHolder *step, LsHolder earlier)
{
    step->count += earlier.count;
    if (g_strcmp0(step->type, earlier.type) != 0) {
        g_clear_pointer(&step->type, g_free);
        g_clear_pointer(&step->field, g_free);
    }
    ls_holder_clear(&earlier);
}
