/* Describes blocks as steps of a chain: their types, and the members by which one holds the next. */
#pragma once

#include "scan/graph.h"

/* A step of one block. `next` is the block that it holds, or LS_NO_BLOCK. */
LsHolder ls_describe_block(const LsGraph *graph, guint32 block, guint32 next);

/* Takes `earlier`, which holds `step` and is from the same stack, and makes one step of the two. */
void ls_merge_steps(LsHolder *step, LsHolder earlier);

/* The offset of an edge within its block's layout, or -1 if either is unknown. */
gint64 ls_edge_offset_in_layout(const LsGraph *graph, guint32 block, guint32 edge_number);

/* The member that an edge lies in, or NULL. */
char *ls_edge_name_member(const LsGraph *graph, guint32 block, guint32 edge_number);
