#include "graph/dominators.h"

enum { MOST_NODES = 48 };

typedef struct {
    guint32 n_nodes, n_links;
    guint32 parents[MOST_NODES];
    LsLink links[2 * MOST_NODES];
} Graph;

/* The nodes, as bits, that the root no longer reaches without `removed`. */
static guint64 cut_off(const Graph *graph, guint32 removed)
{
    guint64 reached = removed != 0;
    for (guint64 before = 0; before != reached;) {
        before = reached;
        for (guint32 i = 0; i < graph->n_nodes + graph->n_links; i++) {
            LsLink edge =
                i < graph->n_nodes ? (LsLink){graph->parents[i], i} : graph->links[i - graph->n_nodes];
            if (reached >> edge.from & 1 && edge.to != removed)
                reached |= (guint64)1 << edge.to;
        }
    }
    return ~reached;
}

static Graph random_graph(GRand *random)
{
    gint32 n = g_rand_int_range(random, 1, MOST_NODES), reach = g_rand_int_range(random, 1, MOST_NODES);
    Graph graph = {.n_nodes = n, .n_links = g_rand_int_range(random, 0, g_rand_boolean(random) ? 2 * n : 8)};
    for (gint32 node = 1; node < n; node++)
        graph.parents[node] = g_rand_int_range(random, MAX(0, node - reach), node);
    for (guint32 i = 0; i < graph.n_links; i++) {
        graph.links[i].from = g_rand_int_range(random, 0, n);
        graph.links[i].to = g_rand_int_range(random, 0, n);
    }
    return graph;
}

static void test_agrees_with_naive_method(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (guint round = 0; round < 5000; round++) {
        Graph graph = random_graph(random);
        /* Dominators are ancestors in any spanning tree, so the nearest has the highest number. */
        guint32 expected[MOST_NODES] = {0};
        for (guint32 removed = 0; removed < graph.n_nodes; removed++) {
            guint64 dominated = cut_off(&graph, removed);
            for (guint32 node = 0; node < graph.n_nodes; node++)
                if (node != removed && dominated >> node & 1)
                    expected[node] = removed;
        }
        g_autofree guint32 *found =
            ls_find_dominators(graph.n_nodes, graph.parents, graph.links, graph.n_links);
        g_assert_cmpmem(found, graph.n_nodes * sizeof(guint32), expected, graph.n_nodes * sizeof(guint32));
    }
}

/* Deep enough to overflow a recursive search, and to outlast a quadratic one. */
static void test_list_whose_items_a_table_holds(void)
{
    const guint32 length = 500000, table = 2 * length + 1;
    g_autofree guint32 *parents = g_new0(guint32, table + 1);
    g_autofree LsLink *links = g_new(LsLink, length);
    for (guint32 i = 0; i < length; i++) {
        parents[1 + i] = i;
        parents[1 + length + i] = 1 + i;
        links[i] = (LsLink){table, 1 + length + i};
    }
    g_autofree guint32 *found = ls_find_dominators(table + 1, parents, links, length);
    for (guint32 i = 0; i < length; i++) {
        g_assert_cmpuint(found[1 + i], ==, i);
        g_assert_cmpuint(found[1 + length + i], ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dominators/agree-with-naive-method", test_agrees_with_naive_method);
    g_test_add_func("/dominators/list-whose-items-a-table-holds", test_list_whose_items_a_table_holds);
    return g_test_run();
}
