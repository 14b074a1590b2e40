/* Turns the changing heap into the parts of a snapshot. */
#pragma once

#include "model/heap.h"

enum { LS_MAX_MAP_RUNS = 1 << 15 };

/* Fills the process's stacks, sites, size classes, cohorts and map; its timeline must be there already. If
 * `is_final`, the heap will not change again, and its tables are shared instead of copied. */
void ls_heap_export(const LsHeap *heap, gboolean is_final, LsProcess *process);

enum { LS_WATCHED_SITES = 4 * LS_TIMELINE_TOP };

/* The sites that held the most when all were last looked at, which is too slow to do for every point. */
typedef struct {
    guint32 sites[LS_WATCHED_SITES];
    guint count;
    double time;
} LsLargestSites;

/* Ends the timeline's present interval. The caller adds the resident parts. */
LsTimelinePoint ls_heap_take_point(LsHeap *heap, LsLargestSites *largest);
