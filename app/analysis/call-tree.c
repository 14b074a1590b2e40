/* Builds a call tree. call-totals.c and call-rows.c read it. */
#include "analysis/call-tree-private.h"

#include "base/shared.h"

typedef struct {
    LsCallTree *tree;
    const GArray *stacks;
    LsCallTreeOptions options;
    /* For each stack node: at first how many of its frames lead to a cost, counted from the outermost; once
     * its steps exist, the innermost of them. */
    guint32 *of_node;
} Builder;

static const LsStackNode *node_at(const Builder *builder, LsStackId id)
{
    return &g_array_index(builder->stacks, LsStackNode, id);
}

static const LsLocation *location_at(const Builder *builder, LsStackId id)
{
    return ls_symbols_location(builder->tree->functions->symbols, node_at(builder, id)->location);
}

/* For each stack, whether it passes the filter; NULL if there is none. */
static guint8 *match_stacks(const Builder *builder)
{
    if (!builder->options.filter || !*builder->options.filter)
        return NULL;
    const LsFunctions *functions = builder->tree->functions;
    g_autofree guint8 *by_function =
        ls_functions_match(functions, builder->options.filter, builder->options.filter_field);

    guint8 *by_stack = g_new0(guint8, builder->stacks->len);
    for (LsStackId id = LS_FIRST_STACK; id < builder->stacks->len; id++) {
        const LsLocation *location = location_at(builder, id);
        by_stack[id] = by_stack[node_at(builder, id)->parent];
        for (guint32 i = 0; i < location->n_frames && !by_stack[id]; i++)
            by_stack[id] = by_function[functions->of_frame[location->first_frame + i]];
    }
    return by_stack;
}

/* Returns the frame that each end belongs to. Until the steps exist, an end's `step` holds its stack node. */
static guint32 *add_ends(Builder *builder, const GArray *costs)
{
    const LsFunctions *functions = builder->tree->functions;
    g_autofree guint8 *matches = match_stacks(builder);
    guint32 *frames = g_new0(guint32, costs->len + 1);
    for (guint i = 0; i < costs->len; i++) {
        const LsStackCost *cost = &g_array_index(costs, LsStackCost, i);
        if (matches && !matches[cost->stack])
            continue;
        LsCallEnd end = {cost->stack, cost->tag, cost->cost};
        if (end.step >= LS_FIRST_STACK) {
            const LsFrame *innermost =
                ls_functions_trim(functions, builder->stacks, builder->options.trim, &end.step);
            guint32 frame = ls_functions_frame_index(functions, innermost);
            const LsLocation *location = location_at(builder, end.step);
            guint32 needed = location->first_frame + location->n_frames - frame;
            builder->of_node[end.step] = MAX(builder->of_node[end.step], needed);
            frames[builder->tree->ends->len] = frame;
        }
        g_array_append_val(builder->tree->ends, end);
    }
    return frames;
}

/* Returns how many frames lead to a cost in all. */
static gsize mark_callers(Builder *builder)
{
    gsize n_frames = 0;
    for (LsStackId id = builder->stacks->len - 1; id >= LS_FIRST_STACK; id--) {
        LsStackId parent = node_at(builder, id)->parent;
        n_frames += builder->of_node[id];
        if (builder->of_node[id] && parent >= LS_FIRST_STACK)
            builder->of_node[parent] = location_at(builder, parent)->n_frames;
    }
    return n_frames;
}

static gboolean is_library(const LsFunctions *functions, guint32 frame)
{
    const LsFunction *function = ls_functions_get(functions, functions->of_frame[frame]);
    if (function->role == LS_FRAME_WRAPPER)
        return function->module && function->module->system;
    return function->role == LS_FRAME_LIBRARY;
}

/* Returns the step that stands for the frame. */
static guint32 add_step(Builder *builder, guint32 parent, guint32 frame)
{
    LsCallTree *tree = builder->tree;
    if (builder->options.fold_libraries && parent != LS_ROOT_STEP && is_library(tree->functions, frame) &&
        is_library(tree->functions, tree->steps[parent].frame))
        return parent;
    guint32 step = tree->n_steps++;
    tree->steps[step] =
        (LsCallStep){.parent = parent, .frame = frame, .next_sibling = tree->steps[parent].first_child};
    tree->steps[parent].first_child = step;
    return step;
}

static void add_steps(Builder *builder)
{
    builder->tree->steps = g_new0(LsCallStep, mark_callers(builder) + 1);
    builder->tree->n_steps = 1;
    for (LsStackId id = LS_FIRST_STACK; id < builder->stacks->len; id++) {
        guint32 needed = builder->of_node[id];
        if (!needed)
            continue;
        const LsLocation *location = location_at(builder, id);
        guint32 step = builder->of_node[node_at(builder, id)->parent];
        for (guint32 i = 1; i <= needed; i++)
            step = add_step(builder, step, location->first_frame + location->n_frames - i);
        builder->of_node[id] = step;
    }
}

/* A node's innermost step may lie inside the frame, where another stack needed more of its inlined calls. */
static guint32 find_step(const Builder *builder, LsStackId id, guint32 frame)
{
    if (id < LS_FIRST_STACK)
        return LS_ROOT_STEP;
    const LsCallStep *steps = builder->tree->steps;
    guint32 caller = builder->of_node[node_at(builder, id)->parent];
    guint32 step = builder->of_node[id];
    while (step != caller && steps[step].frame < frame)
        step = steps[step].parent;
    return step;
}

static void add_up(Builder *builder, const guint32 *end_frames)
{
    LsCallTree *tree = builder->tree;
    for (guint i = 0; i < tree->ends->len; i++) {
        LsCallEnd *end = &g_array_index(tree->ends, LsCallEnd, i);
        end->step = find_step(builder, end->step, end_frames[i]);
        tree->steps[end->step].total += end->cost;
    }
    for (guint32 step = tree->n_steps - 1; step != LS_ROOT_STEP; step--)
        tree->steps[tree->steps[step].parent].total += tree->steps[step].total;
}

LsCallTree *ls_call_tree_new(LsFunctions *functions, const GArray *stacks, const GArray *costs,
                             const LsCallTreeOptions *options)
{
    LsCallTree *tree = g_atomic_rc_box_new0(LsCallTree);
    tree->functions = ls_functions_ref(functions);
    tree->ends = g_array_sized_new(FALSE, FALSE, sizeof(LsCallEnd), costs->len);

    g_autofree guint32 *of_node = g_new0(guint32, stacks->len);
    Builder builder = {.tree = tree, .stacks = stacks, .of_node = of_node};
    if (options)
        builder.options = *options;
    g_autofree guint32 *end_frames = add_ends(&builder, costs);
    add_steps(&builder);
    add_up(&builder, end_frames);
    return tree;
}

LsCallTree *ls_call_tree_new_for_measure(LsFunctions *functions, const LsProcess *process, LsMeasure measure,
                                         int thread, const LsCallTreeOptions *options)
{
    LsCallTreeOptions chosen = options ? *options : (LsCallTreeOptions){0};
    if (measure == LS_MEASURE_SAMPLES)
        chosen.trim = LS_TRIM_NOTHING;
    g_autoptr(GArray) costs = ls_measure_costs(process, measure, thread);
    return ls_call_tree_new(functions, process->stacks, costs, &chosen);
}

static void clear_tree(gpointer data)
{
    LsCallTree *tree = data;
    g_free(tree->steps);
    g_array_unref(tree->ends);
    ls_functions_unref(tree->functions);
}

LS_DEFINE_REF_AND_UNREF(LsCallTree, ls_call_tree, clear_tree)

guint64 ls_call_tree_total(const LsCallTree *tree)
{
    return tree->steps[LS_ROOT_STEP].total;
}
