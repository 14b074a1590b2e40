/* Asks a recording when blocks were allocated. A check's own copy of them lacks that, to keep the pause
 * short. */
#pragma once

#include "record/reader.h"
#include "scan/graph.h"

/* Blocks. Stores a time for each of the graph's `blocks`: `otherwise` for one that has been freed since. */
void ls_reader_find_births(LsReader *reader, const LsGraph *graph, const guint32 *blocks, guint count,
                           float otherwise, float *births);
