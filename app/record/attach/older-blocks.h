/* The blocks that a process had before it was attached to. */
#pragma once

#include "process/heap-walk.h"
#include "record/reader.h"
#include "scan/scan.h"

/* One check's walk of the heap, over its tries. It starts out zeroed. */
typedef struct {
    LsHeapWalk *walk; /* or NULL, if the check must do without */
    char *blind_spot; /* sentences, or NULL */
    int n_failures;   /* that call for another try */
    gulong rest;      /* microseconds before that, or 0 */
} LsOlderWalk;

/* `threads` stand still. Returns FALSE if the process is to run a little, and be stopped again. */
gboolean ls_older_walk_try(LsOlderWalk *older, int pid, GArray *threads, const LsLayout *layout);
void ls_older_walk_clear(LsOlderWalk *older);

/* On the reader's thread, while the process stands still: makes the heap's blocks those of the walk. A
 * recorded one keeps its stack. One that malloc no longer has is dropped, so a free that went unseen never
 * becomes a leak. Given NULL, it drops all that an earlier walk has added. */
void ls_older_blocks_update(LsRecording *recording, const LsHeapWalk *walk);

/* As ls_scan_read(), after that update. Without a walk, all of the allocator's memory is a root. */
LsScan *ls_scan_attached(const LsImage *image, const LsOlderWalk *older, const LsBlockList *blocks,
                         LsHints *hints, gint *progress, GError **error);
