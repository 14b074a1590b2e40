/* Shortens a path from a root: blocks from one allocation stack merge into one step, with all that lies
 * between them, so a list or a tree is one row. One of GLib's well-known holders stands for the records by
 * which GLib keeps it. */
#include "graph/chains.h"

#include "graph/links.h"

/* On a path of up to this many blocks, only neighbours from one stack share a step. */
enum { SHORT_PATH = 8 };

/* A handler's instance lies at most this far above the first in its list. */
enum { FARTHEST_INSTANCE = 4 };

typedef struct {
    guint32 depth;      /* blocks on the path, this one included; 0 until it is known */
    guint32 step_start; /* the node that began its step */
    guint32 above;      /* the node that a chain shows before it, if it begins a step */
    guint32 top;        /* the first block's node on its path */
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

/* A window that a variable points straight at is held by that variable. */
static const LsRole *role_of(const LsHolderTree *tree, guint32 node)
{
    const LsRole *role = node >= tree->first_block ? ls_graph_role(tree->graph, tree->blocks[node]) : NULL;
    return role && (role->kind != LS_ROLE_TOPLEVEL || tree->parents[node] >= tree->first_block) ? role : NULL;
}

static guint32 find_above(const LsChainMaker *maker, guint32 node, const LsRole *role)
{
    const LsHolderTree *tree = maker->tree;
    guint32 parent = tree->parents[node];
    if (!role || parent < tree->first_block)
        return parent;
    if (role->kind != LS_ROLE_HANDLER)
        return tree->parents[maker->positions[parent].top];
    const LsRole *before = role_of(tree, parent);
    if (before && before->kind == LS_ROLE_HANDLER)
        return maker->positions[parent].above;
    guint32 above = parent;
    for (guint i = 0; i < FARTHEST_INSTANCE && above >= tree->first_block;
         i++, above = tree->parents[above]) {
        if (tree->blocks[above] == role->instance)
            return above;
    }
    return parent;
}

/* A well-known holder has a step of its own, and no step reaches across one. */
static guint32 find_step_start(const LsChainMaker *maker, guint32 node, gboolean has_role)
{
    const LsHolderTree *tree = maker->tree;
    guint n_steps = 0;
    gboolean may_join = !has_role;
    for (guint32 above = maker->positions[node].above; above >= tree->first_block; n_steps++) {
        guint32 start = maker->positions[above].step_start;
        may_join &= !role_of(tree, start);
        if (may_join && tree->stacks[start] == tree->stacks[node])
            return start;
        above = maker->positions[start].above;
    }
    /* The root and the block itself need a step each. */
    return n_steps < LS_MAX_CHAIN_STEPS - 2 ? node
                                            : maker->positions[maker->positions[node].above].step_start;
}

static void locate(LsChainMaker *maker, guint32 node)
{
    const LsHolderTree *tree = maker->tree;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (; node >= tree->first_block && maker->positions[node].depth == 0; node = tree->parents[node])
        g_array_append_val(path, node);
    for (guint i = path->len; i-- > 0;) {
        node = g_array_index(path, guint32, i);
        const LsRole *role = role_of(tree, node);
        guint32 above = find_above(maker, node, role);
        maker->positions[node] = (Position){maker->positions[above].depth + 1, .above = above,
                                            .top = maker->positions[tree->parents[node]].top ?: node};
        maker->positions[node].step_start = find_step_start(maker, node, role != NULL);
    }
}

/* Takes `step`. */
static void prepend_step(GArray *steps, LsHolder step)
{
    LsHolder *first = steps->len ? &g_array_index(steps, LsHolder, 0) : NULL;
    if (first && first->stack == step.stack && !first->name && !step.name)
        ls_merge_steps(first, step);
    else
        g_array_prepend_val(steps, step);
}

/* The step from `start` to `end`, which holds the block `next`. */
static LsHolder describe_step(const LsChainMaker *maker, guint32 start, guint32 end, guint32 next)
{
    const LsHolderTree *tree = maker->tree;
    const LsRole *role = start == end ? role_of(tree, start) : NULL;
    LsHolder step = ls_describe_block(tree->graph, tree->blocks[end], next);
    step.stack = tree->stacks[start];
    step.name = role && role->kind != LS_ROLE_TOPLEVEL ? g_strdup(role->words) : NULL;
    if (start != end)
        ls_merge_steps(&step, ls_describe_block(tree->graph, tree->blocks[start], LS_NO_BLOCK));
    step.count = maker->positions[end].depth - maker->positions[start].depth + 1;
    return step;
}

/* A handler's closure, or a source's record of its callback. */
static gboolean is_callback(const LsHolderTree *tree, guint32 node)
{
    const LsRole *role = role_of(tree, tree->parents[node]);
    return role && role->kind != LS_ROLE_TOPLEVEL && !role_of(tree, node) &&
           !ls_graph_type(tree->graph, tree->blocks[node])->name;
}

static LsHolder describe_root(const LsChainMaker *maker, guint32 root, guint32 first)
{
    const LsRole *role = role_of(maker->tree, first);
    if (role && role->kind == LS_ROLE_TOPLEVEL)
        return (LsHolder){.kind = LS_HOLDER_GLOBAL, .name = g_strdup(role->words), .count = 1};
    return ls_holder_tree_describe_root(maker->tree, root, maker->positions[first].top);
}

/* `next` is the block that the last step holds, or LS_NO_BLOCK. */
static GArray *list_steps(LsChainMaker *maker, guint32 node, guint32 next)
{
    const LsHolderTree *tree = maker->tree;
    locate(maker, node);
    gboolean is_short = maker->positions[node].depth <= SHORT_PATH;
    GArray *steps = ls_holder_array_new();
    guint32 start = 0;
    do {
        start = maker->positions[node].step_start;
        if (is_short || (steps->len == 0 && tree->stacks[start] != tree->stacks[node]))
            start = node;
        if (steps->len == 0 || start != node || !is_callback(tree, node))
            prepend_step(steps, describe_step(maker, start, node, next));
        next = tree->blocks[start];
        node = maker->positions[start].above;
    } while (node >= tree->first_block);

    if (node > 0) {
        LsHolder root = describe_root(maker, node, start);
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

/* The cycle whose `last` node points back at its `head`, rotated to end with a step from `stack`. NULL if it
 * has no such step. */
static GArray *list_cycle(LsChainMaker *maker, guint32 head, guint32 last, LsStackId stack)
{
    g_autoptr(GArray) path = list_steps(maker, last, maker->tree->blocks[head]);
    guint end = path->len;
    while (end > 0 && g_array_index(path, LsHolder, end - 1).stack != stack)
        end--;
    if (end == 0)
        return NULL;

    GArray *steps = ls_holder_array_new();
    for (guint i = path->len; i-- > 0;)
        prepend_step(steps, ls_holder_copy(&g_array_index(path, LsHolder, (end + i) % path->len)));
    return steps;
}

LsChain ls_chain_maker_make(LsChainMaker *maker, guint32 node, gboolean by_stack)
{
    const LsHolderTree *tree = maker->tree;
    LsChain chain = {.stack = tree->stacks[node], .steps = list_steps(maker, node, LS_NO_BLOCK)};

    guint32 head = maker->positions[node].top;
    guint32 last = GPOINTER_TO_UINT(g_hash_table_lookup(tree->cycles, GUINT_TO_POINTER(head)));
    gboolean on_cycle = last && (by_stack || lies_on_path(tree, node, last));
    GArray *cycle = on_cycle ? list_cycle(maker, head, last, chain.stack) : NULL;
    if (cycle) {
        g_array_unref(chain.steps);
        chain.steps = cycle;
        chain.cycle = TRUE;
    }
    return chain;
}
