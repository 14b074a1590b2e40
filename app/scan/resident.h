/* Splits a running process's resident memory into its parts. */
#pragma once

#include "scan/areas.h"
#include "scan/block-list.h"

/* Returns FALSE if the process is gone or closed to us. Appends to `stale_threads` those of the hints' thread
 * pointers (guint64) whose memory is unmapped or reused. */
gboolean ls_measure_resident(const LsImage *image, const LsHints *hints, const LsHeap *heap,
                             LsResident *resident, GArray *stale_threads);

/* The same from a scan's areas and blocks. It marks the large blocks in the areas. */
LsResident ls_measure_scanned(const LsImage *image, LsAreas *areas, const LsBlockList *list);

/* The same for a process that has been surveyed. */
gboolean ls_measure_areas(const LsImage *image, const LsAreas *surveyed, const LsHints *hints,
                          const LsHeap *heap, LsResident *resident);
