/* Tells which of its inherited blocks a forked child has lost itself. Nothing is scanned at the fork, so the
 * proof comes from the parent: a block that it has held since was not lost before. */
#pragma once

#include "heap/fork.h"
#include "scan/graph.h"
#include "snapshot/heap-export.h"

/* All arrays here are of LsUnreachedBlock, by address. */
GArray *ls_list_unreached(const LsGraph *graph, const guint8 *verdicts);

/* In the child: its unreached inherited blocks, with two exceptions. The system's code abandons some of its
 * own on purpose, such as locks. And a compiler drops a pointer in one of `locals`, which are as in
 * LsForkEvent or NULL, where the child's code has no more use for it. */
GArray *ls_list_dropped(const LsGraph *graph, const guint8 *verdicts, const guint64 *locals);

/* In the parent: removes from `dropped` what it has not reached either. */
void ls_dropped_remove_unreached(GArray *dropped, const GArray *unreached);

/* In the parent: keeps only what it holds without the help of any thread. */
void ls_dropped_keep_shared(GArray *dropped, const LsGraph *graph);

/* In the parent: removes what it has freed since the fork. */
void ls_dropped_keep_live(GArray *dropped, const LsHeap *heap, const LsFork *fork);

/* In the child: the numbers (guint32) of its unreached inherited blocks that are not in `dropped`. */
GArray *ls_list_excused(const LsGraph *graph, const guint8 *verdicts, const GArray *dropped);
