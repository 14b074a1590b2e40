/* A call tree with all that a view needs to show it. Immutable, so threads may share it. */
#pragma once

#include "analysis.h"
#include "analysis/call-tree.h"

typedef struct {
    LsMeasure measure;
    int thread;
    gboolean fold_libraries;
    char *filter; /* never NULL */
    LsFilterField filter_field;
    gboolean keep_others; /* the tree also has the stacks that do not pass the filter */
} LsCostQuery;

typedef struct {
    LsAnalysis *analysis;
    LsCostQuery query;
    LsCallTree *tree; /* each tag is a stack */
    guint64 whole;    /* what per cents refer to: the cost of all threads, before any filter */
    guint64 matching; /* the cost of the chosen thread's stacks that pass the filter */
    guint8 *matches;  /* for each function, whether the filter names it; NULL without a filter */
} LsCostTree;

/* Both are slow. */
LsCostTree *ls_cost_tree_new(LsAnalysis *analysis, const LsCostQuery *query);

/* Of the live blocks that were allocated in a span of time. `sum` gets their total. */
LsCostTree *ls_cost_tree_new_for_span(LsAnalysis *analysis, double from, double to, const char *filter,
                                      LsAmount *sum);

gboolean ls_cost_tree_answers(const LsCostTree *costs, const LsAnalysis *analysis, const LsCostQuery *query);

LsCostTree *ls_cost_tree_ref(LsCostTree *costs);
void ls_cost_tree_unref(LsCostTree *costs);

/* A size, a count, or the time that samples stand for. */
char *ls_cost_tree_format(const LsCostTree *costs, guint64 cost);
