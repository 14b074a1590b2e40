#include "graph/cycles.h"

#include "base/large-array.h"
#include "graph/holders.h"
#include "graph/links.h"

typedef struct {
    guint32 block;
    guint32 parent; /* a place in the queue */
} Visit;

typedef struct {
    const LsGraph *graph;
    const guint8 *verdicts;
    guint8
        *is_seen;  /* for all heads at once: what an earlier head reaches lies on no cycle with a later one */
    GArray *queue; /* Visit */
} Search;

static gboolean lies_within(const LsGraph *graph, guint32 block, guint32 edge, const char *const *prefixes)
{
    gint64 offset = ls_edge_offset_in_layout(graph, block, edge);
    return offset >= 0 && ls_type_is_within(ls_graph_type(graph, block)->layout, offset, prefixes);
}

/* Weak pointers, and the links by which a container's nodes lead back to the object that the container is in.
 */
static gboolean is_back_pointer(const LsGraph *graph, guint32 block, guint32 edge, gboolean closes)
{
    static const char *const weak[] = {"std::weak_ptr<", "alloc::rc::Weak<", "alloc::sync::Weak<", NULL};
    static const char *const links[] = {"std::__detail::_List_node_base", "std::_Rb_tree_node_base", NULL};
    return lies_within(graph, block, edge, weak) || (closes && lies_within(graph, block, edge, links));
}

/* Most objects are pointed at by their own parts, which is not why they leak. So a cycle through a GObject
 * counts only if a member of the program's own closes it, and one through a Python object never does, since
 * the collector would free it. */
static gboolean may_close(const LsGraph *graph, guint32 head, guint32 block, guint32 edge)
{
    static const char *const owners[] = {"std::shared_ptr<", "alloc::rc::Rc<", "alloc::sync::Arc<", NULL};
    const LsBlockType *type = ls_graph_type(graph, head);
    if (block == head && type->count_width)
        return lies_within(graph, block, edge, owners);
    if (block == head)
        return !type->name && graph->blocks[head].call != LS_CALL_NEW;
    g_autofree char *member =
        type->shape == LS_SHAPE_GOBJECT ? ls_edge_name_member(graph, block, edge) : NULL;
    return type->shape == LS_SHAPE_GOBJECT ? member != NULL : type->shape != LS_SHAPE_PYTHON;
}

/* The place in the queue of the nearest block that points back at the head, or -1. */
static gint64 search_from(Search *search, guint32 head)
{
    const LsGraph *graph = search->graph;
    g_array_set_size(search->queue, 0);
    g_array_append_vals(search->queue, &(Visit){head}, 1);
    for (guint32 place = 0; place < search->queue->len; place++) {
        guint32 block = g_array_index(search->queue, Visit, place).block;
        for (guint32 i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
            guint32 target = graph->edges[i];
            if (target == head && !is_back_pointer(graph, block, i, TRUE) && may_close(graph, head, block, i))
                return place;
            if (target & LS_EDGE_INTERIOR || search->verdicts[target] != LS_VERDICT_INDIRECT ||
                search->is_seen[target] ||
                (ls_graph_type(graph, target)->count_width && is_back_pointer(graph, block, i, FALSE)))
                continue;
            search->is_seen[target] = TRUE;
            g_array_append_vals(search->queue, &(Visit){target, place}, 1);
        }
    }
    return -1;
}

/* A stack has one step, however often the cycle passes through it. As in a chain, the head's is the last. */
static GArray *list_steps(const Search *search, guint32 last)
{
    const LsGraph *graph = search->graph;
    const Visit *visits = (const Visit *)search->queue->data;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 place = last; place > 0; place = visits[place].parent)
        g_array_append_val(path, visits[place].block);
    g_array_append_val(path, visits[0].block);

    GArray *steps = ls_holder_array_new();
    for (guint i = path->len; i-- > 0;) {
        guint32 block = g_array_index(path, guint32, i);
        guint place = 0;
        while (place < steps->len && g_array_index(steps, LsHolder, place).stack != graph->stacks[block])
            place++;
        if (place < steps->len) {
            ls_merge_steps(&g_array_index(steps, LsHolder, place),
                           ls_describe_block(graph, block, LS_NO_BLOCK));
        } else if (place < LS_MAX_CHAIN_STEPS) {
            LsHolder step =
                ls_describe_block(graph, block, i ? g_array_index(path, guint32, i - 1) : visits[0].block);
            g_array_append_val(steps, step);
        }
    }
    LsHolder head = ls_holder_copy(&g_array_index(steps, LsHolder, 0));
    g_array_remove_index(steps, 0);
    return g_array_append_val(steps, head);
}

static guint32 find_listed(const LsGraph *graph, const LsLeak *leak, guint index)
{
    return ls_graph_find_block(graph, g_array_index(leak->blocks, LsListedBlock, index).address);
}

void ls_find_cycles(const LsGraph *graph, const guint8 *verdicts, LsCheck *check)
{
    g_autofree guint8 *is_seen = ls_large_array_new(graph->n_blocks, 1);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(Visit));
    Search search = {graph, verdicts, is_seen, queue};
    for (guint i = 0; i < check->leaks->len; i++) {
        LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        gint64 last = leak->verdict == LS_VERDICT_LOST ? 0 : -1;
        for (guint listed = 0; last >= 0 && listed < leak->blocks->len; listed++)
            last = search_from(&search, find_listed(graph, leak, listed));
        if (last >= 0)
            leak->cycle = list_steps(&search, last);
    }
}
