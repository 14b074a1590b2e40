/* Turns a walked heap into the parts of a snapshot. */
#pragma once

#include "scan/graph.h"
#include "snapshot/snapshot.h"

/* The process has the graph's stacks. It gets the check, and the blocks as if all had been allocated at once.
 */
void ls_export_walked(const LsGraph *graph, const guint8 *verdicts, LsCheck *check, LsProcess *process);
