/* A step is a stretch of the way. On a long way, a block whose stack already began a step joins that step,
 * with all that lay between. That collapses lists, alternating lists and trees alike. */
#include "graph/chains.h"

/* On a way of up to this many blocks, only neighbours from one stack share a step. */
enum { SHORT_WAY = 8 };

typedef struct {
    guint32 depth;      /* blocks on the way, this one included; 0 until it is known */
    guint32 step_start; /* the node that began its step */
} Place;

struct LsChainMaker {
    const LsHolderTree *tree;
    Place *places; /* by node */
};

LsChainMaker *ls_chain_maker_new(const LsHolderTree *tree)
{
    LsChainMaker *maker = g_new(LsChainMaker, 1);
    maker->tree = tree;
    maker->places = g_new0(Place, tree->n_nodes);
    return maker;
}

void ls_chain_maker_free(LsChainMaker *maker)
{
    if (!maker)
        return;
    g_free(maker->places);
    g_free(maker);
}

static guint32 find_step_start(const LsChainMaker *maker, guint32 node)
{
    const LsHolderTree *tree = maker->tree;
    guint n_steps = 0;
    for (guint32 above = tree->parents[node]; above >= tree->first_block; n_steps++) {
        guint32 start = maker->places[above].step_start;
        if (tree->stacks[start] == tree->stacks[node])
            return start;
        above = tree->parents[start];
    }
    /* The root and the block itself need a step each. */
    return n_steps < LS_MAX_CHAIN_STEPS - 2 ? node : maker->places[tree->parents[node]].step_start;
}

static void place(LsChainMaker *maker, guint32 node)
{
    const LsHolderTree *tree = maker->tree;
    g_autoptr(GArray) way = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (; node >= tree->first_block && maker->places[node].depth == 0; node = tree->parents[node])
        g_array_append_val(way, node);
    for (guint i = way->len; i-- > 0;) {
        node = g_array_index(way, guint32, i);
        maker->places[node] =
            (Place){maker->places[tree->parents[node]].depth + 1, find_step_start(maker, node)};
    }
}

static void prepend_blocks(GArray *steps, LsStackId stack, guint64 count)
{
    if (steps->len > 0 && g_array_index(steps, LsHolder, 0).stack == stack)
        g_array_index(steps, LsHolder, 0).count += count;
    else
        g_array_prepend_vals(steps, &(LsHolder){.kind = LS_HOLDER_BLOCK, .stack = stack, .count = count}, 1);
}

/* Sets `top` to the first block's node. */
static GArray *list_steps(LsChainMaker *maker, guint32 node, guint32 *top)
{
    const LsHolderTree *tree = maker->tree;
    place(maker, node);
    gboolean is_short = maker->places[node].depth <= SHORT_WAY;
    GArray *steps = ls_holder_array_new();
    do {
        guint32 start = maker->places[node].step_start;
        if (is_short || (steps->len == 0 && tree->stacks[start] != tree->stacks[node]))
            start = node;
        prepend_blocks(steps, tree->stacks[start],
                       maker->places[node].depth - maker->places[start].depth + 1);
        *top = start;
        node = tree->parents[start];
    } while (node >= tree->first_block);

    if (node > 0) {
        LsHolder root = ls_holder_tree_copy_root(tree, node);
        g_array_prepend_val(steps, root);
    }
    return steps;
}

static gboolean lies_on_way(const LsHolderTree *tree, guint32 node, guint32 end)
{
    while (end > node)
        end = tree->parents[end];
    return end == node;
}

/* The ring that `closer` closes, turned to end with a step from `stack`. NULL if it has no such step. */
static GArray *list_ring(LsChainMaker *maker, guint32 closer, LsStackId stack)
{
    guint32 head;
    g_autoptr(GArray) way = list_steps(maker, closer, &head);
    guint end = way->len;
    while (end > 0 && g_array_index(way, LsHolder, end - 1).stack != stack)
        end--;
    if (end == 0)
        return NULL;

    GArray *steps = ls_holder_array_new();
    for (guint i = way->len; i-- > 0;) {
        const LsHolder *step = &g_array_index(way, LsHolder, (end + i) % way->len);
        prepend_blocks(steps, step->stack, step->count);
    }
    return steps;
}

LsChain ls_chain_maker_make(LsChainMaker *maker, guint32 node, gboolean or_its_like)
{
    const LsHolderTree *tree = maker->tree;
    guint32 top;
    LsChain chain = {.stack = tree->stacks[node], .steps = list_steps(maker, node, &top)};

    guint32 closer = GPOINTER_TO_UINT(g_hash_table_lookup(tree->rings, GUINT_TO_POINTER(top)));
    gboolean on_ring = closer && (or_its_like || lies_on_way(tree, node, closer));
    GArray *ring = on_ring ? list_ring(maker, closer, chain.stack) : NULL;
    if (ring) {
        g_array_unref(chain.steps);
        chain.steps = ring;
        chain.cycle = TRUE;
    }
    return chain;
}
