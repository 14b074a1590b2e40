/* Mark and sweep: gives every block of a graph its verdict. */
#pragma once

#include "scan/graph.h"

/* A block that is not reachable. */
typedef struct {
    const LsGraphBlock *block;
    LsStackId stack;
    LsVerdict verdict;
    guint n_lost;        /* blocks from its stack that head a leak */
    LsWeakness weakness; /* of a head that only bookkeeping reaches */
} LsSuspect;

/* The name of the rule that hides such blocks, or NULL. It must outlive the marking. Asked about one block
 * for each stack and verdict, and again about one that is orphaned or has a weakness. */
typedef const char *(*LsSuppressFunc)(const LsSuspect *suspect, gpointer data);

/* In place of a rule, for a suspect with a weakness: it may be kept on purpose, and so is only possibly lost.
 */
extern const char ls_benefit_of_doubt[];

/* Fills the check's `totals` and `leaks`; `previous`, the check before or NULL, tells what is fresh.
 * `suppress` may be NULL. Returns an LsVerdict for each block, to be freed with g_free(). */
guint8 *ls_mark_and_sweep(const LsGraph *graph, LsSuppressFunc suppress, gpointer data,
                          const LsCheck *previous, LsCheck *check);
