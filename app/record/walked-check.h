/* A check of an image whose blocks come from a walk of its heap. For want of stacks, they are grouped by type
 * and size. */
#pragma once

#include "scan/scan.h"
#include "snapshot/snapshot.h"

typedef struct {
    LsCheck *check;
    LsProcess *process; /* the caller fills in who it is */
    gint64 start;

    /* Of one try at reading. */
    LsImage *image; /* set by the caller */
    LsScan *scan;
    gboolean lacks_mapped_chunks;
} LsWalkedCheck;

LsWalkedCheck ls_walked_check_begin(LsTrigger trigger);
void ls_walked_check_clear(LsWalkedCheck *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LsWalkedCheck, ls_walked_check_clear)

/* Walks and scans the image, which may run on afterwards. The errors are those of ls_heap_walk(). */
gboolean ls_walked_check_read(LsWalkedCheck *job, GError **error);

/* Drops the image and the scan, for another try. */
void ls_walked_check_forget(LsWalkedCheck *job);

/* Gives the blocks their types, verdicts and holders, and returns a snapshot of the process. */
LsSnapshot *ls_walked_check_finish(LsWalkedCheck *job);
