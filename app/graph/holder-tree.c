#include "graph/holder-tree.h"

#include "base/large-array.h"
#include "base/parallel.h"

#include <glib/gi18n.h>

typedef enum {
    UNSEEN,
    RANK_VARIABLE,
    RANK_MAPPING,
    RANK_STACK,
    RANK_REGISTER,
    RANK_INTERIOR,
    RANK_UNHELD
} Rank;

/* This many pointers in a row whose first and last have one name are taken for one table, and not named
 * singly. */
enum { TABLE_RUN = 1024 };

typedef struct {
    const LsGraph *graph;
    LsHolderTree *tree;
    guint32 *root_nodes; /* of each root edge */
    guint8 *ranks;       /* of each block */
    guint32 next;        /* the first node whose pointers are yet to be followed */
    GArray *interior;    /* LsLink from a node to a block: pointers that wait for their rank */
} Search;

typedef struct {
    LsNameRootFunc name_root;
    gpointer data;
    GHashTable *nodes; /* name -> node */
    GArray *roots;
} Naming;

static guint32 name_edge(Naming *naming, const LsGraph *graph, guint index)
{
    const LsRootEdge *edge = &g_array_index(graph->root_edges, LsRootEdge, index);
    const LsRoot *root = &g_array_index(graph->roots, LsRoot, edge->root);
    g_autofree char *name = naming->name_root(root, edge->source, NULL, naming->data);
    guint32 node = GPOINTER_TO_UINT(g_hash_table_lookup(naming->nodes, name));
    if (node)
        return node;

    LsHolder holder = {.kind = root->kind, .name = g_steal_pointer(&name), .count = 1};
    g_array_append_val(naming->roots, holder);
    g_hash_table_insert(naming->nodes, holder.name, GUINT_TO_POINTER(naming->roots->len));
    return naming->roots->len;
}

static gboolean may_start_table(const LsGraph *graph, guint index)
{
    const LsRootEdge *edges = (const LsRootEdge *)graph->root_edges->data;
    return index % TABLE_RUN == 0 && index + TABLE_RUN <= graph->root_edges->len &&
           edges[index].root == edges[index + TABLE_RUN - 1].root &&
           g_array_index(graph->roots, LsRoot, edges[index].root).kind != LS_HOLDER_STACK;
}

/* Returns the node of each root edge. The last root is the C library, for its blocks that nothing reaches. */
static guint32 *name_roots(const LsGraph *graph, LsNameRootFunc name_root, gpointer data, GArray *roots)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    Naming naming = {name_root, data, known, roots};
    guint32 *nodes = ls_large_array_new(graph->root_edges->len, sizeof(guint32));
    for (guint i = 0; i < graph->root_edges->len;) {
        guint32 node = name_edge(&naming, graph, i);
        gboolean table = may_start_table(graph, i) && name_edge(&naming, graph, i + TABLE_RUN - 1) == node;
        for (guint end = i + (table ? TABLE_RUN : 1); i < end; i++)
            nodes[i] = node;
    }
    LsHolder library = {.kind = LS_HOLDER_GLOBAL, .name = g_strdup(_("the C library")), .count = 1};
    g_array_append_val(roots, library);
    return nodes;
}

static void add_node(Search *search, guint32 parent, guint32 block, Rank rank)
{
    LsHolderTree *tree = search->tree;
    search->ranks[block] = rank;
    tree->parents[tree->n_nodes] = parent;
    tree->blocks[tree->n_nodes++] = block;
}

/* Until translate_links(), a link leads to a block and not to its node. */
static inline void follow(Search *search, guint32 node, LsEdge edge, Rank rank)
{
    guint32 block = ls_edge_target(edge);
    Rank known = search->ranks[block];
    if (known != UNSEEN && (known != rank || rank == RANK_UNHELD))
        return;
    if (rank < RANK_INTERIOR && !ls_edge_is_sure(search->graph, edge)) {
        if (known == UNSEEN)
            g_array_append_vals(search->interior, &(LsLink){node, block}, 1);
    } else if (known == UNSEEN) {
        add_node(search, node, block, rank);
    } else if (block != search->tree->blocks[node]) {
        g_array_append_vals(search->tree->links, &(LsLink){node, block}, 1);
    }
}

static void spread(Search *search, Rank rank)
{
    const LsGraph *graph = search->graph;
    const LsHolderTree *tree = search->tree;
    for (guint32 node = search->next; node < tree->n_nodes; node++) {
        ls_graph_prefetch(graph, search->ranks, tree->blocks, node, tree->n_nodes);
        guint32 end = graph->first_edge[tree->blocks[node] + 1];
        for (guint32 i = graph->first_edge[tree->blocks[node]]; i < end; i++)
            follow(search, node, graph->edges[i], rank);
    }
    search->next = tree->n_nodes;
}

static Rank rank_of(LsHolderKind kind)
{
    static const Rank ranks[LS_N_HOLDER_KINDS] = {
        [LS_HOLDER_GLOBAL] = RANK_VARIABLE,   [LS_HOLDER_THREAD_LOCAL] = RANK_VARIABLE,
        [LS_HOLDER_MAPPING] = RANK_MAPPING,   [LS_HOLDER_STACK] = RANK_STACK,
        [LS_HOLDER_REGISTER] = RANK_REGISTER,
    };
    return ranks[kind];
}

static void search_from_roots(Search *search, Rank rank)
{
    const LsGraph *graph = search->graph;
    for (guint i = 0; i < graph->root_edges->len; i++) {
        const LsRootEdge *edge = &g_array_index(graph->root_edges, LsRootEdge, i);
        guint32 node = search->tree->n_nodes;
        if (rank_of(g_array_index(graph->roots, LsRoot, edge->root).kind) == rank)
            follow(search, search->root_nodes[i], edge->edge, rank);
        if (search->tree->n_nodes > node)
            search->tree->root_edges[node] = i + 1;
    }
    spread(search, rank);
}

static void search_from_interior_pointers(Search *search)
{
    for (guint i = 0; i < search->interior->len; i++) {
        LsLink link = g_array_index(search->interior, LsLink, i);
        follow(search, link.from, link.to, RANK_INTERIOR);
    }
    spread(search, RANK_INTERIOR);
}

static void add_library_blocks(Search *search, const guint8 *verdicts)
{
    for (guint32 block = 0; block < search->graph->n_blocks; block++)
        if (search->ranks[block] == UNSEEN && verdicts[block] == LS_VERDICT_REACHABLE)
            add_node(search, search->tree->first_block - 1, block, RANK_VARIABLE);
    search->next = search->tree->n_nodes;
}

static gboolean points_at(const LsGraph *graph, guint32 block, guint32 target)
{
    for (guint32 i = graph->first_edge[block]; i < graph->first_edge[block + 1]; i++)
        if (ls_edge_target(graph->edges[i]) == target)
            return TRUE;
    return FALSE;
}

static void search_groups(Search *search, const guint8 *verdicts, LsVerdict of_heads)
{
    LsHolderTree *tree = search->tree;
    for (guint32 block = 0; block < search->graph->n_blocks; block++) {
        if (search->ranks[block] != UNSEEN || verdicts[block] != of_heads)
            continue;
        guint32 head = tree->n_nodes;
        add_node(search, 0, block, RANK_UNHELD);
        spread(search, RANK_UNHELD);
        for (guint32 node = tree->n_nodes; node-- > head;) {
            if (points_at(search->graph, tree->blocks[node], block)) {
                g_hash_table_insert(tree->cycles, GUINT_TO_POINTER(head), GUINT_TO_POINTER(node));
                break;
            }
        }
    }
}

static void translate_links(LsHolderTree *tree, guint32 n_blocks)
{
    if (tree->links->len == 0)
        return;
    g_autofree guint32 *nodes = ls_large_array_new(n_blocks, sizeof(guint32));
    for (guint32 node = tree->first_block; node < tree->first_unheld; node++)
        nodes[tree->blocks[node]] = node;
    for (guint i = 0; i < tree->links->len; i++) {
        LsLink *link = &g_array_index(tree->links, LsLink, i);
        link->to = nodes[link->to];
    }
}

static void gather_blocks(guint32 first, guint32 end, gpointer data)
{
    const LsHolderTree *tree = data;
    const LsGraph *graph = tree->graph;
    for (guint32 node = first; node < end; node++) {
        tree->stacks[node] = graph->stacks[tree->blocks[node]];
        tree->sizes[node] = graph->blocks[tree->blocks[node]].size;
        tree->types[node] = graph->types ? graph->types->numbers[tree->blocks[node]] : 0;
    }
}

LsHolderTree *ls_holder_tree_new(const LsGraph *graph, const guint8 *verdicts, LsNameRootFunc name_root,
                                 gpointer data)
{
    LsHolderTree *tree = g_new(LsHolderTree, 1);
    *tree = (LsHolderTree){graph, name_root, data, ls_holder_array_new()};
    g_autofree guint32 *root_nodes = name_roots(graph, name_root, data, tree->roots);
    tree->n_nodes = tree->first_block = tree->roots->len + 1;
    tree->parents = ls_large_array_new((gsize)tree->first_block + graph->n_blocks, sizeof(guint32));
    tree->blocks = ls_large_array_new((gsize)tree->first_block + graph->n_blocks, sizeof(guint32));
    tree->root_edges = ls_large_array_new((gsize)tree->first_block + graph->n_blocks, sizeof(guint32));
    for (guint32 node = 0; node < tree->first_block; node++)
        tree->blocks[node] = LS_NO_BLOCK;
    tree->links = g_array_new(FALSE, FALSE, sizeof(LsLink));
    tree->cycles = g_hash_table_new(NULL, NULL);

    g_autofree guint8 *ranks = ls_large_array_new(graph->n_blocks, 1);
    g_autoptr(GArray) interior = g_array_new(FALSE, FALSE, sizeof(LsLink));
    Search search = {graph, tree, root_nodes, ranks, tree->first_block, interior};
    for (Rank rank = RANK_VARIABLE; rank < RANK_INTERIOR; rank++)
        search_from_roots(&search, rank);
    search_from_interior_pointers(&search);
    add_library_blocks(&search, verdicts);
    tree->first_unheld = tree->n_nodes;
    search_groups(&search, verdicts, LS_VERDICT_LOST);
    search_groups(&search, verdicts, LS_VERDICT_POSSIBLE);
    search_groups(&search, verdicts, LS_VERDICT_SUPPRESSED);

    translate_links(tree, graph->n_blocks);
    tree->stacks = ls_large_array_new(tree->n_nodes, sizeof *tree->stacks);
    tree->sizes = ls_large_array_new(tree->n_nodes, sizeof *tree->sizes);
    tree->types = ls_large_array_new(tree->n_nodes, sizeof *tree->types);
    ls_parallel_for(tree->first_block, tree->n_nodes, gather_blocks, tree);
    return tree;
}

void ls_holder_tree_free(LsHolderTree *tree)
{
    if (!tree)
        return;
    g_array_unref(tree->roots);
    g_free(tree->parents);
    g_free(tree->blocks);
    g_free(tree->stacks);
    g_free(tree->sizes);
    g_free(tree->types);
    g_free(tree->root_edges);
    g_array_unref(tree->links);
    g_hash_table_unref(tree->cycles);
    g_free(tree);
}

LsHolder ls_holder_tree_copy_root(const LsHolderTree *tree, guint32 node)
{
    return ls_holder_copy(&g_array_index(tree->roots, LsHolder, node - 1));
}

LsHolder ls_holder_tree_describe_root(const LsHolderTree *tree, guint32 node, guint32 held)
{
    LsHolder root = ls_holder_tree_copy_root(tree, node);
    if (tree->root_edges[held]) {
        const LsRootEdge *edge =
            &g_array_index(tree->graph->root_edges, LsRootEdge, tree->root_edges[held] - 1);
        g_free(tree->name_root(&g_array_index(tree->graph->roots, LsRoot, edge->root), edge->source, &root,
                               tree->name_data));
    }
    return root;
}
