/* Heaps are mostly trees. A node with no link at or below it is dominated by its parent and changes nothing
 * for the others, so only the rest, the core, goes through Lengauer and Tarjan's algorithm. Its simpler
 * relative Semi-NCA is quadratic on a long list whose items a table holds too. */
#include "graph/dominators.h"

#include "base/large-array.h"

#include <string.h>

#define NONE G_MAXUINT32

/* Node i has the neighbours nodes[first[i]] up to nodes[first[i + 1]]. */
typedef struct {
    guint32 *first;
    guint32 *nodes;
} Adjacency;

typedef struct {
    guint32 n_nodes;
    guint32 *nodes; /* the number of each in the whole graph */
    guint32 n_edges;
    LsLink *edges;
} Core;

/* Vertices are numbered depth first. */
typedef struct {
    guint32 parent;
    guint32 semi;
    guint32 ancestor; /* in the forest of finished vertices */
    guint32 best;     /* the vertex with the lowest `semi` on the path to `ancestor` */
    guint32 bucket;   /* the first of the vertices whose semidominator this is */
    union {
        guint32 next_in_bucket;
        guint32 dominator; /* once it has left the bucket */
    };
} Vertex;

static Core find_core(guint32 n_nodes, const guint32 *parents, const LsLink *links, guint32 n_links)
{
    g_autofree guint32 *numbers = ls_large_array_new(n_nodes, sizeof(guint32));
    for (guint32 i = 0; i < n_links; i++)
        numbers[links[i].from] = numbers[links[i].to] = TRUE;
    guint32 n_core = 1;
    for (guint32 node = n_nodes - 1; node > 0; node--) {
        if (numbers[node]) {
            numbers[parents[node]] = TRUE;
            n_core++;
        }
    }

    Core core = {
        .n_nodes = 1,
        .nodes = ls_large_array_new(n_core, sizeof(guint32)),
        .edges = ls_large_array_new((gsize)n_core + n_links, sizeof(LsLink)),
    };
    numbers[0] = 0;
    for (guint32 node = 1; node < n_nodes; node++) {
        if (numbers[node]) {
            numbers[node] = core.n_nodes;
            core.nodes[core.n_nodes++] = node;
            core.edges[core.n_edges++] = (LsLink){numbers[parents[node]], numbers[node]};
        }
    }
    for (guint32 i = 0; i < n_links; i++)
        core.edges[core.n_edges++] = (LsLink){numbers[links[i].from], numbers[links[i].to]};
    return core;
}

static Adjacency adjacency_new(const Core *core)
{
    Adjacency adjacency = {
        .first = ls_large_array_new((gsize)core->n_nodes + 1, sizeof(guint32)),
        .nodes = ls_large_array_new(core->n_edges, sizeof(guint32)),
    };
    for (guint32 i = 0; i < core->n_edges; i++)
        adjacency.first[core->edges[i].from]++;
    for (guint32 node = 0; node < core->n_nodes; node++)
        adjacency.first[node + 1] += adjacency.first[node];
    for (guint32 i = core->n_edges; i-- > 0;)
        adjacency.nodes[--adjacency.first[core->edges[i].from]] = core->edges[i].to;
    return adjacency;
}

static void adjacency_clear(Adjacency *adjacency)
{
    g_free(adjacency->first);
    g_free(adjacency->nodes);
}

/* Returns the vertex of each of the core's nodes. */
static guint32 *number_depth_first(const Core *core, Vertex *vertices)
{
    Adjacency successors = adjacency_new(core);
    guint32 *numbers = ls_large_array_new(core->n_nodes, sizeof(guint32));
    memset(numbers, 0xff, core->n_nodes * sizeof(guint32));

    /* From a vertex to a node that it holds. */
    g_autofree LsLink *pending = ls_large_array_new((gsize)core->n_edges + 1, sizeof(LsLink));
    for (guint32 n_pending = 1, n_vertices = 0; n_pending > 0;) {
        LsLink link = pending[--n_pending];
        if (numbers[link.to] != NONE)
            continue;
        guint32 vertex = numbers[link.to] = n_vertices++;
        vertices[vertex] =
            (Vertex){.parent = link.from, .semi = vertex, .ancestor = NONE, .best = vertex, .bucket = NONE};
        for (guint32 i = successors.first[link.to]; i < successors.first[link.to + 1]; i++)
            if (numbers[successors.nodes[i]] == NONE)
                pending[n_pending++] = (LsLink){vertex, successors.nodes[i]};
    }
    adjacency_clear(&successors);
    return numbers;
}

/* The vertex with the lowest semidominator among the ancestors of `start`, with path compression. `path` is
 * scratch space. */
static guint32 evaluate(Vertex *vertices, guint32 start, guint32 *path)
{
    if (vertices[start].ancestor == NONE)
        return start;
    guint32 length = 0;
    for (guint32 v = start; vertices[vertices[v].ancestor].ancestor != NONE; v = vertices[v].ancestor)
        path[length++] = v;
    while (length > 0) {
        Vertex *vertex = &vertices[path[--length]];
        const Vertex *ancestor = &vertices[vertex->ancestor];
        if (vertices[ancestor->best].semi < vertices[vertex->best].semi)
            vertex->best = ancestor->best;
        vertex->ancestor = ancestor->ancestor;
    }
    return vertices[start].best;
}

static void solve(Vertex *vertices, guint32 n_vertices, const Adjacency *predecessors)
{
    g_autofree guint32 *path = g_new(guint32, n_vertices);
    for (guint32 w = n_vertices - 1; w > 0; w--) {
        Vertex *vertex = &vertices[w], *parent = &vertices[vertex->parent];
        for (guint32 i = predecessors->first[w]; i < predecessors->first[w + 1]; i++) {
            guint32 from = predecessors->nodes[i];
            guint32 semi = from <= w ? from : vertices[evaluate(vertices, from, path)].semi;
            vertex->semi = MIN(vertex->semi, semi);
        }
        vertex->next_in_bucket = vertices[vertex->semi].bucket;
        vertices[vertex->semi].bucket = w;
        vertex->ancestor = vertex->parent;

        while (parent->bucket != NONE) {
            guint32 v = parent->bucket, best = evaluate(vertices, v, path);
            parent->bucket = vertices[v].next_in_bucket;
            vertices[v].dominator = vertices[best].semi < vertices[v].semi ? best : vertex->parent;
        }
    }
    for (guint32 w = 1; w < n_vertices; w++)
        if (vertices[w].dominator != vertices[w].semi)
            vertices[w].dominator = vertices[vertices[w].dominator].dominator;
}

guint32 *ls_find_dominators(guint32 n_nodes, const guint32 *parents, const LsLink *links, guint32 n_links)
{
    Core core = find_core(n_nodes, parents, links, n_links);
    g_autofree Vertex *vertices = ls_large_array_new(core.n_nodes, sizeof(Vertex));
    g_autofree guint32 *numbers = number_depth_first(&core, vertices);

    for (guint32 i = 0; i < core.n_edges; i++)
        core.edges[i] = (LsLink){numbers[core.edges[i].to], numbers[core.edges[i].from]};
    Adjacency predecessors = adjacency_new(&core);
    g_free(core.edges);
    solve(vertices, core.n_nodes, &predecessors);
    adjacency_clear(&predecessors);

    g_autofree guint32 *node_of_vertex = ls_large_array_new(core.n_nodes, sizeof(guint32));
    for (guint32 i = 0; i < core.n_nodes; i++)
        node_of_vertex[numbers[i]] = core.nodes[i];
    g_free(core.nodes);

    guint32 *dominators =
        memcpy(ls_large_array_new(n_nodes, sizeof(guint32)), parents, n_nodes * sizeof(guint32));
    for (guint32 w = 1; w < core.n_nodes; w++)
        dominators[node_of_vertex[w]] = node_of_vertex[vertices[w].dominator];
    return dominators;
}
