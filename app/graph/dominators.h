/* Dominators of a graph that is given as a spanning tree and its other edges. Node 0 is the root, and a
 * parent's number is lower than its children's. */
#pragma once

#include <glib.h>

typedef struct {
    guint32 from, to;
} LsLink;

/* The immediate dominator of each node, to be freed with g_free(). The root's is 0. */
guint32 *ls_find_dominators(guint32 n_nodes, const guint32 *parents, const LsLink *links, guint32 n_links);
