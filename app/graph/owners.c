#include "graph/owners.h"

#include "base/large-array.h"

enum {
    LINK_DEPTH = 3,  /* as from a list of handlers, by a handler and its closure, to an object */
    MOST_LINKS = 16, /* what more blocks point at is shared by them, and does not own them */
};

typedef enum { OLD, FREE, SEEN, HELD, OWNED } State;

typedef struct {
    const LsGraph *graph;
    const guint32 *newcomers;
    guint n_newcomers;
    guint8 *states, *n_links;
    guint32 *owners;
    GArray *queue;
} Search;

/* Takes `start`, and all that it reaches through blocks in the state `from`. */
static void flood(Search *search, guint32 start, State from, State to)
{
    const LsGraph *graph = search->graph;
    search->states[start] = to;
    g_array_append_val(g_array_set_size(search->queue, 0), start);
    for (guint head = 0; head < search->queue->len; head++) {
        guint32 block = g_array_index(search->queue, guint32, head);
        search->owners[block] = start;
        for (guint32 i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
            guint32 target = ls_edge_target(graph->edges[i]);
            if (search->states[target] == from) {
                search->states[target] = to;
                g_array_append_val(search->queue, target);
            }
        }
    }
}

/* The two passes are those by which the marker finds the heads of leaks. */
static void choose_owners(Search *search, const guint8 *standings, LsStanding standing)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; i < search->n_newcomers; i++) {
        guint32 block = search->newcomers[i];
        if (standings[block] == standing && search->states[block] == FREE) {
            flood(search, block, FREE, SEEN);
            g_array_append_val(starts, block);
        }
    }
    g_autoptr(GArray) heads = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = starts->len; i-- > 0;) {
        guint32 block = g_array_index(starts, guint32, i);
        if (search->states[block] == SEEN) {
            flood(search, block, SEEN, HELD);
            g_array_append_val(heads, block);
        }
    }
    /* What several hold goes to the likeliest. */
    for (guint i = heads->len; i-- > 0;)
        flood(search, g_array_index(heads, guint32, i), HELD, OWNED);
}

static void try_link(Search *search, guint32 block, guint32 target, GArray *links)
{
    if (search->states[block] != FREE || search->states[target] != OWNED ||
        search->n_links[target] == MOST_LINKS)
        return;
    search->n_links[target]++;
    search->states[block] = HELD;
    search->owners[block] = search->owners[target];
    g_array_append_val(links, block);
}

/* One step against the pointers. Blocks that join in this step pass nothing on yet, or a link would go to the
 * owner of its neighbour in a list. */
static void add_links(Search *search, GArray *links)
{
    const LsGraph *graph = search->graph;
    guint first = links->len;
    for (guint i = 0; i < graph->weak_edges->len; i++) {
        const LsWeakEdge *edge = &g_array_index(graph->weak_edges, LsWeakEdge, i);
        if (edge->source != LS_NO_BLOCK)
            try_link(search, edge->source, edge->target, links);
    }
    for (guint n = 0; n < search->n_newcomers; n++) {
        guint32 block = search->newcomers[n];
        for (guint32 i = graph->first_edge[block];
             search->states[block] == FREE && i < graph->first_edge[block + 1]; i++)
            try_link(search, block, ls_edge_target(graph->edges[i]), links);
    }
    for (guint i = first; i < links->len; i++)
        search->states[g_array_index(links, guint32, i)] = OWNED;
}

/* Such as a timeout's name. It goes only so deep, since a link may be part of a long list. */
static void add_parts_of_links(Search *search, const guint8 *standings, GArray *links)
{
    const LsGraph *graph = search->graph;
    for (guint depth = 0, next = 0; depth < LINK_DEPTH; depth++) {
        for (guint end = links->len; next < end; next++) {
            guint32 block = g_array_index(links, guint32, next);
            for (guint32 i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++) {
                guint32 target = ls_edge_target(graph->edges[i]);
                if (search->states[target] == FREE && standings[target] == LS_STANDING_BLOCK) {
                    search->states[target] = OWNED;
                    search->owners[target] = search->owners[block];
                    g_array_append_val(links, target);
                }
            }
        }
    }
}

static void set_aside(Search *search, guint32 block)
{
    search->states[block] = OWNED;
    search->owners[block] = LS_NO_BLOCK;
}

/* Whoever happened to resize a table is not to blame. The links to a lost object follow it later. */
static void set_aside_bookkeeping(Search *search, const guint8 *verdicts)
{
    const LsGraph *graph = search->graph;
    for (guint i = 0; i < graph->bookkeeping->len; i++)
        set_aside(search, g_array_index(graph->bookkeeping, guint32, i));
    for (guint i = 0; i < graph->weak_edges->len; i++) {
        guint32 target = g_array_index(graph->weak_edges, LsWeakEdge, i).target;
        if (verdicts[target] == LS_VERDICT_LOST || verdicts[target] == LS_VERDICT_INDIRECT)
            set_aside(search, target);
    }
}

guint32 *ls_find_owners(const LsGraph *graph, const guint8 *verdicts, const guint8 *standings,
                        const GArray *newcomers)
{
    g_autofree guint8 *states = ls_large_array_new(graph->n_blocks, 1);
    g_autofree guint8 *n_links = ls_large_array_new(graph->n_blocks, 1);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(guint32));
    Search search = {graph,          (const guint32 *)newcomers->data,
                     newcomers->len, states,
                     n_links,        ls_large_array_new(graph->n_blocks, sizeof(guint32)),
                     queue};
    for (guint i = 0; i < newcomers->len; i++)
        states[search.newcomers[i]] = FREE;
    set_aside_bookkeeping(&search, verdicts);
    for (LsStanding standing = LS_STANDING_OWN_OBJECT; standing > LS_STANDING_BLOCK; standing--) {
        choose_owners(&search, standings, standing);
        g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(guint32));
        for (guint depth = 0; depth < LINK_DEPTH; depth++)
            add_links(&search, links);
        add_parts_of_links(&search, standings, links);
    }
    choose_owners(&search, standings, LS_STANDING_BLOCK);
    return search.owners;
}
