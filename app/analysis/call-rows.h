/* A call tree as rows that open on demand, for tree views and flame graphs. A root owns all the rows below
 * it, and a reference to its tree. One thread at a time may open the rows under a root. */
#pragma once

#include "analysis/call-tree.h"

typedef struct LsCallRow LsCallRow;

struct LsCallRow {
    LsCallRow *parent;    /* NULL in a root */
    guint index;          /* among its parent's children */
    guint32 function;     /* LS_NO_FUNCTION in a root */
    const LsFrame *frame; /* the line to show: that of its costliest stack; NULL in a root */
    guint64 total;
    guint64 self; /* the part of `total` that none of its children has */
    gboolean has_children;

    /* private */
    LsCallTree *tree;
    gboolean bottom_up;
    GArray *members;
    GPtrArray *children;
    struct LsCallChildren *gathering;
};

/* The root's children are the outermost functions, and each row opens into its callees. */
LsCallRow *ls_call_rows_top_down(LsCallTree *tree);

/* The root's children are the functions with a cost of their own, and each row opens into its callers. */
LsCallRow *ls_call_rows_bottom_up(LsCallTree *tree);

/* The same, and far quicker for a reader of all rows that have a total of at least `least`. Smaller ones, and
 * those below `most_depth`, open into nothing; no row has tags. */
LsCallRow *ls_call_rows_large_bottom_up(LsCallTree *tree, guint64 least, guint most_depth);

/* For roots only. */
void ls_call_row_free(LsCallRow *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsCallRow, ls_call_row_free)

/* LsCallRow pointers, largest first, which the row keeps. The first call takes time in proportion to the
 * stacks that pass through the row. */
const GPtrArray *ls_call_row_children(LsCallRow *row);

/* For bottom-up rows: the tags (guint32) of the costs that pass through the row, in the order of the costs.
 */
GArray *ls_call_row_tags(const LsCallRow *row);
