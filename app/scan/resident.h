/* Splits a running process's resident memory into its parts. */
#pragma once

#include "heap/heap.h"
#include "process/image.h"
#include "scan/hints.h"

/* Returns FALSE if the process is gone or closed to us. Appends to `stale_threads` those of the hints' thread
 * pointers (guint64) whose memory is unmapped or reused. */
gboolean ls_measure_resident(const LsImage *image, const LsHints *hints, const LsHeap *heap,
                             LsResident *resident, GArray *stale_threads);
