/* How a call tree is laid out, for the files that build it and read it.
 *
 *   step  one frame on the way to a cost. Steps follow the stack nodes, so siblings may share a function
 *   end   one of the costs that the tree was made from, and the step that it belongs to */
#pragma once

#include "analysis/call-tree.h"

/* The root has no frame. It is never a child, so its number also ends a list of siblings. */
enum { LS_ROOT_STEP };

typedef struct {
    guint32 parent;
    guint32 frame;
    guint32 first_child;
    guint32 next_sibling;
    guint64 total;
} LsCallStep;

typedef struct {
    guint32 step;
    guint32 tag;
    guint64 cost;
} LsCallEnd;

struct LsCallTree {
    LsFunctions *functions;
    LsCallStep *steps; /* a parent comes before its children */
    guint32 n_steps;
    GArray *ends; /* LsCallEnd */
};

static inline guint32 ls_call_step_function(const LsCallTree *tree, guint32 step)
{
    return step == LS_ROOT_STEP ? LS_NO_FUNCTION : tree->functions->of_frame[tree->steps[step].frame];
}
