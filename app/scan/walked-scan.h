/* Scans a process whose blocks come from a walk of its heap. There is no helper, so what that would know is
 * read from the image, or else assumed in the way that calls fewer blocks lost. */
#pragma once

#include "process/heap-walk.h"
#include "scan/scan.h"

/* The LsBlockFlags of every walked block, in a process with these modules. */
guint ls_walked_block_flags(const GArray *modules);

/* As ls_scan_read(), where no helper has seen the threads and their side stacks made. It adds to `hints`. */
LsScan *ls_scan_read_unwatched(const LsImage *image, const GArray *mappings, const LsBlockList *blocks,
                               LsHints *hints, gint *progress, GError **error);

/* As ls_scan_read(). All blocks have the stack LS_STACK_ROOT. */
LsScan *ls_scan_read_walked(const LsImage *image, const LsHeapWalk *walk, GError **error);
