/* Mark and sweep: gives every block of a graph its verdict. */
#pragma once

#include "scan/graph.h"
#include "symbols/blame.h"

/* A block that is not reachable. */
typedef struct {
    const LsGraphBlock *block;
    LsStackId stack;
    LsVerdict verdict;
    guint n_lost;        /* blocks from its stack that head a leak */
    LsWeakness weakness; /* of a head that only bookkeeping reaches */
    const char *type;    /* or NULL */
} LsSuspect;

/* The name of the rule that hides such blocks, or NULL. It must outlive the marking. Asked about one block
 * for each stack and verdict, and again about one that is orphaned or has a weakness. */
typedef const char *(*LsSuppressFunc)(const LsSuspect *suspect, gpointer data);

typedef struct {
    LsSuppressFunc suppress;
    LsMaker (*find_maker)(LsStackId stack, gpointer data); /* asked only if the graph has weak edges */
    gpointer data;
} LsMarkRules;

/* Fills the check's `totals` and `leaks`; `previous`, the check before or NULL, tells what is fresh. Any of
 * the rules may be NULL. Returns an LsVerdict for each block, to be freed with g_free(). */
guint8 *ls_mark_by_rules(const LsGraph *graph, LsMarkRules rules, const LsCheck *previous, LsCheck *check);

static inline guint8 *ls_mark_and_sweep(const LsGraph *graph, LsSuppressFunc suppress, gpointer data,
                                        const LsCheck *previous, LsCheck *check)
{
    return ls_mark_by_rules(graph, (LsMarkRules){suppress, NULL, data}, previous, check);
}
