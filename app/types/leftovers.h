/* A walked block was never cleared, so old pointers lie wherever the program has not written. Its type can
 * tell that they are none of its own. */
#pragma once

#include "scan/graph.h"

/* For a graph with types, before the marking. */
void ls_drop_leftover_edges(LsGraph *graph);
