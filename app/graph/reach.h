/* Finds what the roots surely reach, on all cores. That is most of a large heap. */
#pragma once

#include "scan/graph.h"

/* Changes the state of each such block from `unreached` to `reached`. */
void ls_spread_from_roots(const LsGraph *graph, guint8 *states, guint8 unreached, guint8 reached);
