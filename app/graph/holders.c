#include "graph/holders.h"

#include "base/large-array.h"
#include "base/parallel.h"
#include "graph/chains.h"
#include "graph/marker.h"
#include "graph/retained.h"

/* A route stands for all paths from one root through the same stacks, however often each recurs. The root's
 * node is in its top bits, and each stack on the path sets two of the others. */
typedef guint64 Route;
enum { ROUTE_STACK_BITS = 40 };

enum { N_CANDIDATES = 8 };

typedef struct {
    Route route;
    guint64 weight;  /* bytes, with those of the candidates that it displaced */
    guint64 bytes;   /* since it was last admitted */
    guint32 deepest; /* node, or 0 in an unused entry */
} Candidate;

/* Finds the heaviest routes to one stack's blocks in fixed space, by the "space-saving" method. */
typedef struct {
    Candidate candidates[N_CANDIDATES];
} RouteCounts;

static Route extend_route(Route route, LsStackId stack)
{
    guint64 hash = stack * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return route | (Route)1 << (hash >> 48) % ROUTE_STACK_BITS |
           (Route)1 << (guint16)(hash >> 32) % ROUTE_STACK_BITS;
}

static void count_block(RouteCounts *tally, Route route, guint32 node, guint64 bytes)
{
    Candidate *chosen = tally->candidates;
    for (Candidate *candidate = chosen; candidate < tally->candidates + N_CANDIDATES; candidate++) {
        if (candidate->route == route) {
            chosen = candidate;
            break;
        }
        if (candidate->weight < chosen->weight)
            chosen = candidate;
    }
    guint64 before = chosen->route == route ? chosen->bytes : 0;
    *chosen = (Candidate){route, chosen->weight + bytes, before + bytes, node};
}

/* The deepest block on the heaviest route, so that a list shows its whole length. */
static guint32 find_heaviest(const RouteCounts *tally)
{
    const Candidate *heaviest = tally->candidates;
    for (guint i = 1; i < N_CANDIDATES; i++)
        if (tally->candidates[i].bytes > heaviest->bytes)
            heaviest = &tally->candidates[i];
    return heaviest->deepest;
}

/* One tally for each of `sums`. */
static RouteCounts *count_routes(const LsHolderTree *tree, const GArray *sums)
{
    RouteCounts *tallies = g_new0(RouteCounts, sums->len);
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < sums->len; i++)
        g_hash_table_insert(by_stack, GUINT_TO_POINTER(g_array_index(sums, LsStackTotal, i).stack),
                            &tallies[i]);

    g_autofree Route *routes = ls_large_array_new(tree->n_nodes, sizeof(Route));
    for (guint32 node = 0; node < tree->first_block; node++)
        routes[node] = (Route)node << ROUTE_STACK_BITS;
    RouteCounts *tally = NULL;
    for (guint32 node = tree->first_block; node < tree->n_nodes; node++) {
        routes[node] = extend_route(routes[tree->parents[node]], tree->stacks[node]);
        if (!tally || tree->stacks[node] != tree->stacks[node - 1])
            tally = g_hash_table_lookup(by_stack, GUINT_TO_POINTER(tree->stacks[node]));
        if (tally)
            count_block(tally, routes[node], node, MAX(tree->sizes[node], 1));
    }
    return tallies;
}

static int compare_sums(gconstpointer first, gconstpointer second)
{
    const LsStackTotal *a = first, *b = second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

typedef struct {
    const LsHolderTree *tree;
    GArray *retained;
} RetainedTask;

static gpointer find_retained(gpointer data)
{
    const RetainedTask *task = data;
    ls_find_retained(task->tree, task->retained);
    return NULL;
}

void ls_find_holders(const LsGraph *graph, const guint8 *verdicts, LsNameRootFunc name_root, gpointer data,
                     LsCheck *check)
{
    g_autoptr(LsHolderTree) tree = ls_holder_tree_new(graph, verdicts, name_root, data);
    RetainedTask task = {tree, check->retained};
    GThread *retaining = ls_parallel_start(tree->n_nodes, find_retained, &task);

    g_autoptr(GArray) sums = ls_graph_sum_by_stack(graph, verdicts, G_MAXUINT);
    g_array_sort(sums, compare_sums);
    g_array_set_size(sums, MIN(sums->len, LS_MAX_CHAINS));
    g_autofree RouteCounts *tallies = count_routes(tree, sums);
    g_autoptr(LsChainMaker) maker = ls_chain_maker_new(tree);
    for (guint i = 0; i < sums->len; i++) {
        LsChain chain = ls_chain_maker_make(maker, find_heaviest(&tallies[i]), TRUE);
        g_array_append_val(check->chains, chain);
    }
    ls_parallel_finish(retaining);
}

void ls_find_block_holders(const LsGraph *graph, guint32 block, LsNameRootFunc name_root, gpointer data,
                           LsChain *chain)
{
    g_autoptr(LsCheck) unused = ls_check_new();
    g_autofree guint8 *verdicts = ls_mark_and_sweep(graph, NULL, NULL, NULL, unused);
    g_autoptr(LsHolderTree) tree = ls_holder_tree_new(graph, verdicts, name_root, data);
    guint32 node = tree->first_block;
    while (tree->blocks[node] != block)
        node++;
    g_autoptr(LsChainMaker) maker = ls_chain_maker_new(tree);
    *chain = ls_chain_maker_make(maker, node, FALSE);
}
