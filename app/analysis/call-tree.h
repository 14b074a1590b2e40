/* Adds up the costs of stacks by function, by caller and by line. Recursion counts once in every total.
 *
 * A tree is immutable, so threads may share it. Making it and each query take time in proportion to the stack
 * nodes that have a cost, which can be millions: a window does both on a worker thread. */
#pragma once

#include "analysis/functions.h"
#include "analysis/measure.h"

/* All zeroes are the defaults. */
typedef struct {
    LsTrim trim;
    gboolean fold_libraries; /* a run of frames in system libraries shows as the outermost of them */
    const char *filter;      /* keep the stacks with a frame that contains this, in any case; or NULL */
    LsFilterField filter_field;
} LsCallTreeOptions;

typedef struct LsCallTree LsCallTree;

/* `costs` holds LsStackCost on `stacks`; a stack may come more than once. The tree keeps neither array.
 * `options` may be NULL. */
LsCallTree *ls_call_tree_new(LsFunctions *functions, const GArray *stacks, const GArray *costs,
                             const LsCallTreeOptions *options);

/* The same over ls_measure_costs(). Samples are never trimmed. */
LsCallTree *ls_call_tree_new_for_measure(LsFunctions *functions, const LsProcess *process, LsMeasure measure,
                                         int thread, const LsCallTreeOptions *options);

LsCallTree *ls_call_tree_ref(LsCallTree *tree);
void ls_call_tree_unref(LsCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsCallTree, ls_call_tree_unref)

/* Of the stacks that passed the filter. */
guint64 ls_call_tree_total(const LsCallTree *tree);

typedef struct {
    guint32 function;
    const LsFrame *frame; /* the line to show: that of its costliest call */
    guint64 self;
    guint64 total;
} LsFunctionCost;

/* These give LsFunctionCost, largest total first. Among callers and callees, `total` is what passes through
 * that call, and `self` the part of it that ends in the called function. */
GArray *ls_call_tree_list_functions(const LsCallTree *tree);
GArray *ls_call_tree_list_callers(const LsCallTree *tree, guint32 function);
GArray *ls_call_tree_list_callees(const LsCallTree *tree, guint32 function);

typedef struct {
    guint32 line;
    guint64 self;
    guint64 total;
} LsLineCost;

/* LsLineCost, by line. `file` is spelled as in the frames. */
GArray *ls_call_tree_list_lines(const LsCallTree *tree, const char *file);
