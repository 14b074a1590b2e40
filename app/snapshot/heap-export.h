/* Turns the changing heap into the parts of a snapshot. */
#pragma once

#include "heap/heap.h"
#include "snapshot/snapshot.h"

enum { LS_MAX_MAP_RUNS = 1 << 15 };

/* Fills the process's stacks, sites, size classes, cohorts and map; its timeline must be there already. If
 * `is_final`, the heap will not change again, and its tables are shared instead of copied. */
void ls_heap_export(const LsHeap *heap, gboolean is_final, LsProcess *process);

/* Ends the timeline's present interval. The caller adds the shares and the resident parts. */
LsTimelinePoint ls_heap_take_point(LsHeap *heap);
