/* Mark and sweep: gives every block of a graph its verdict. */
#pragma once

#include "scan/graph.h"

/* The name of the rule that hides blocks from `stack` with this verdict, or NULL. It must outlive the
 * marking. Asked about one block for each stack and verdict, and again about an orphaned one; never about
 * reachable blocks. */
typedef const char *(*LsSuppressFunc)(const LsGraphBlock *block, LsStackId stack, LsVerdict verdict,
                                      gpointer data);

/* Fills the check's `totals` and `leaks`; `previous`, the check before or NULL, tells what is fresh.
 * `suppress` may be NULL. Returns an LsVerdict for each block, to be freed with g_free(). */
guint8 *ls_mark_and_sweep(const LsGraph *graph, LsSuppressFunc suppress, gpointer data,
                          const LsCheck *previous, LsCheck *check);
