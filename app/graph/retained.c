#include "graph/retained.h"

#include "base/large-array.h"

#include <glib/gi18n.h>

/* Past this many groups, a block starts a new one only if it retains enough to be sure to be listed. */
enum { MANY_GROUPS = 1 << 18 };

/* Set in a node's group number if the node and all below it add only to the group's `retained`. */
#define UNLISTED 0x80000000u

/* The first groups are the roots, by node. Then each root has a second, for the blocks that several roots
 * hold and that it is nearest to. */
typedef struct {
    guint32 parent;
    LsStackId stack;
    const char *type; /* of its own blocks, if they all have the same */
    LsAmount own, retained;
} Group;

typedef struct {
    const LsHolderTree *tree;
    guint32 n_top_groups;
    GArray *groups;
    GHashTable *children; /* a group and a stack -> the group of that stack's blocks below it */
    float *weights;       /* the bytes that each node retains */
} Merger;

static Group *group_at(const Merger *merger, guint32 group)
{
    return &g_array_index(merger->groups, Group, group);
}

static guint hash_pair(gconstpointer key)
{
    return GPOINTER_TO_SIZE(key) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32;
}

static float *weigh(const LsHolderTree *tree, const guint32 *dominators)
{
    float *weights = ls_large_array_new(tree->first_unheld, sizeof(float));
    for (guint32 node = tree->first_unheld - 1; node > 0; node--) {
        weights[node] += (float)tree->sizes[node];
        weights[dominators[node]] += weights[node];
    }
    return weights;
}

static guint32 find_group(Merger *merger, guint32 above, guint32 node)
{
    const LsHolderTree *tree = merger->tree;
    LsStackId stack = tree->stacks[node];
    if (above & UNLISTED || (above >= merger->n_top_groups && group_at(merger, above)->stack == stack))
        return above;
    gpointer key = GSIZE_TO_POINTER((gsize)above << 32 | stack);
    guint32 group = GPOINTER_TO_UINT(g_hash_table_lookup(merger->children, key));
    if (group)
        return group;

    guint depth = 1;
    for (group = above; group >= merger->n_top_groups; group = group_at(merger, group)->parent, depth++)
        if (group_at(merger, group)->stack == stack)
            return group;
    gboolean crowded = g_hash_table_size(merger->children) >= MANY_GROUPS;
    if (depth >= LS_MAX_RETAINED_DEPTH ||
        (crowded && merger->weights[node] <= merger->weights[0] / LS_MAX_RETAINED_NODES))
        return above | UNLISTED;

    g_array_append_vals(merger->groups, &(Group){.parent = above, .stack = stack}, 1);
    g_hash_table_insert(merger->children, key, GUINT_TO_POINTER(merger->groups->len - 1));
    return merger->groups->len - 1;
}

/* Replaces each node's dominator with its group. */
static void merge(Merger *merger, guint32 *nodes)
{
    const LsHolderTree *tree = merger->tree;
    g_autofree guint32 *nearest_roots = ls_large_array_new(tree->first_unheld, sizeof(guint32));
    while (merger->groups->len < merger->n_top_groups)
        g_array_append_vals(merger->groups, &(Group){.parent = LS_NO_PARENT}, 1);
    for (guint32 node = 0; node < tree->first_block; node++)
        nodes[node] = nearest_roots[node] = node;
    for (guint32 node = tree->first_block; node < tree->first_unheld; node++) {
        nearest_roots[node] = nearest_roots[tree->parents[node]];
        guint32 above = nodes[node] ? nodes[nodes[node]] : tree->first_block + nearest_roots[node];
        nodes[node] = find_group(merger, above, node);
        Group *group = group_at(merger, nodes[node] & ~UNLISTED);
        if (tree->graph->types && !(nodes[node] & UNLISTED) && (group->type || !group->own.blocks)) {
            const char *type = g_array_index(tree->graph->types->table, LsBlockType, tree->types[node]).name;
            group->type = !group->own.blocks || type == group->type ? type : NULL;
        }
        ls_amount_add(nodes[node] & UNLISTED ? &group->retained : &group->own,
                      (LsAmount){tree->sizes[node], 1});
    }
    for (guint32 i = merger->groups->len; i-- > 0;) {
        Group *group = group_at(merger, i);
        ls_amount_add(&group->retained, group->own);
        if (group->parent != LS_NO_PARENT)
            ls_amount_add(&group_at(merger, group->parent)->retained, group->retained);
    }
}

/* A parent retains no less than its child and has a lower number, so it comes first. */
static int compare_groups(gconstpointer first, gconstpointer second, gpointer merger)
{
    guint32 a = *(const guint32 *)first, b = *(const guint32 *)second;
    guint64 a_bytes = group_at(merger, a)->retained.bytes, b_bytes = group_at(merger, b)->retained.bytes;
    return a_bytes != b_bytes ? (a_bytes < b_bytes) - (a_bytes > b_bytes) : (a > b) - (a < b);
}

static LsHolder holder_of(const Merger *merger, guint32 number)
{
    const LsHolderTree *tree = merger->tree;
    if (number < tree->first_block)
        return ls_holder_tree_copy_root(tree, number);
    if (number < merger->n_top_groups) {
        g_autofree char *nearest = ls_holder_tree_copy_root(tree, number - tree->first_block).name;
        return (LsHolder){
            .kind = LS_HOLDER_SEVERAL, .name = g_strdup_printf(_("%s and other roots"), nearest), .count = 1};
    }
    const Group *group = group_at(merger, number);
    return (LsHolder){.kind = LS_HOLDER_BLOCK,
                      .stack = group->stack,
                      .count = group->own.blocks,
                      .type = g_strdup(group->type)};
}

static void list_largest(Merger *merger, GArray *retained)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 number = 0; number < merger->groups->len; number++)
        if (group_at(merger, number)->retained.blocks > 0)
            g_array_append_val(order, number);
    g_array_sort_with_data(order, compare_groups, merger);

    g_autofree guint32 *places = g_new0(guint32, merger->groups->len);
    for (guint i = 0; i < MIN(order->len, LS_MAX_RETAINED_NODES); i++) {
        guint32 number = g_array_index(order, guint32, i);
        const Group *group = group_at(merger, number);
        LsRetained node = {
            .parent = group->parent == LS_NO_PARENT ? LS_NO_PARENT : places[group->parent],
            .holder = holder_of(merger, number),
            .own = group->own,
            .retained = group->retained,
        };
        places[number] = i;
        g_array_append_val(retained, node);
    }
}

void ls_find_retained(const LsHolderTree *tree, GArray *retained)
{
    g_autofree guint32 *dominators = ls_find_dominators(tree->first_unheld, tree->parents,
                                                        (const LsLink *)tree->links->data, tree->links->len);
    g_autofree float *weights = weigh(tree, dominators);
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_autoptr(GHashTable) children = g_hash_table_new(hash_pair, NULL);
    Merger merger = {tree, 2 * tree->first_block, groups, children, weights};
    merge(&merger, dominators);
    list_largest(&merger, retained);
}
