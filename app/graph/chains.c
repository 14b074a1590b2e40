/* Shortens a path from a root: blocks from one allocation stack merge into one step, with all that lies
 * between them, so a list or a tree is one row. */
#include "graph/chains.h"

/* On a path of up to this many blocks, only neighbours from one stack share a step. */
enum { SHORT_PATH = 8 };

typedef struct {
    guint32 depth;      /* blocks on the path, this one included; 0 until it is known */
    guint32 step_start; /* the node that began its step */
} Position;

struct LsChainMaker {
    const LsHolderTree *tree;
    Position *positions; /* by node */
};

LsChainMaker *ls_chain_maker_new(const LsHolderTree *tree)
{
    LsChainMaker *maker = g_new(LsChainMaker, 1);
    maker->tree = tree;
    maker->positions = g_new0(Position, tree->n_nodes);
    return maker;
}

void ls_chain_maker_free(LsChainMaker *maker)
{
    if (!maker)
        return;
    g_free(maker->positions);
    g_free(maker);
}

static guint32 find_step_start(const LsChainMaker *maker, guint32 node)
{
    const LsHolderTree *tree = maker->tree;
    guint n_steps = 0;
    for (guint32 above = tree->parents[node]; above >= tree->first_block; n_steps++) {
        guint32 start = maker->positions[above].step_start;
        if (tree->stacks[start] == tree->stacks[node])
            return start;
        above = tree->parents[start];
    }
    /* The root and the block itself need a step each. */
    return n_steps < LS_MAX_CHAIN_STEPS - 2 ? node : maker->positions[tree->parents[node]].step_start;
}

static void locate(LsChainMaker *maker, guint32 node)
{
    const LsHolderTree *tree = maker->tree;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (; node >= tree->first_block && maker->positions[node].depth == 0; node = tree->parents[node])
        g_array_append_val(path, node);
    for (guint i = path->len; i-- > 0;) {
        node = g_array_index(path, guint32, i);
        maker->positions[node] =
            (Position){maker->positions[tree->parents[node]].depth + 1, find_step_start(maker, node)};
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
    locate(maker, node);
    gboolean is_short = maker->positions[node].depth <= SHORT_PATH;
    GArray *steps = ls_holder_array_new();
    do {
        guint32 start = maker->positions[node].step_start;
        if (is_short || (steps->len == 0 && tree->stacks[start] != tree->stacks[node]))
            start = node;
        prepend_blocks(steps, tree->stacks[start],
                       maker->positions[node].depth - maker->positions[start].depth + 1);
        *top = start;
        node = tree->parents[start];
    } while (node >= tree->first_block);

    if (node > 0) {
        LsHolder root = ls_holder_tree_copy_root(tree, node);
        g_array_prepend_val(steps, root);
    }
    return steps;
}

static gboolean lies_on_path(const LsHolderTree *tree, guint32 node, guint32 end)
{
    while (end > node)
        end = tree->parents[end];
    return end == node;
}

/* The cycle whose `last` node points back at its head, rotated to end with a step from `stack`. NULL if it
 * has no such step. */
static GArray *list_cycle(LsChainMaker *maker, guint32 last, LsStackId stack)
{
    guint32 head;
    g_autoptr(GArray) path = list_steps(maker, last, &head);
    guint end = path->len;
    while (end > 0 && g_array_index(path, LsHolder, end - 1).stack != stack)
        end--;
    if (end == 0)
        return NULL;

    GArray *steps = ls_holder_array_new();
    for (guint i = path->len; i-- > 0;) {
        const LsHolder *step = &g_array_index(path, LsHolder, (end + i) % path->len);
        prepend_blocks(steps, step->stack, step->count);
    }
    return steps;
}

LsChain ls_chain_maker_make(LsChainMaker *maker, guint32 node, gboolean by_stack)
{
    const LsHolderTree *tree = maker->tree;
    guint32 top;
    LsChain chain = {.stack = tree->stacks[node], .steps = list_steps(maker, node, &top)};

    guint32 last = GPOINTER_TO_UINT(g_hash_table_lookup(tree->cycles, GUINT_TO_POINTER(top)));
    gboolean on_cycle = last && (by_stack || lies_on_path(tree, node, last));
    GArray *cycle = on_cycle ? list_cycle(maker, last, chain.stack) : NULL;
    if (cycle) {
        g_array_unref(chain.steps);
        chain.steps = cycle;
        chain.cycle = TRUE;
    }
    return chain;
}
