/* Finds the leaks whose blocks hold each other in a circle. It looks only at what is lost, so every check can
 * afford it. */
#pragma once

#include "scan/graph.h"

/* Fills the `cycle` of the check's leaks. `verdicts` is from ls_mark_and_sweep(). */
void ls_find_cycles(const LsGraph *graph, const guint8 *verdicts, LsCheck *check);
