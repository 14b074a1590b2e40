/* Builds the pointer graph of a stopped process. Only reading needs it stopped; linking comes after. */
#pragma once

#include "process/unwinder.h"
#include "scan/areas.h"
#include "scan/clues.h"
#include "scan/graph.h"
#include "symbols/symbols.h"

/* A signal handler of GLib's. The first three are blocks. */
typedef struct {
    guint32 block, instance, closure;
    guint64 closure_address;
} LsSignalHandler;

typedef struct {
    LsGraph *graph;
    const LsHints *hints;
    LsAreas *areas;
    GHashTable *stack_copies; /* a thread's id -> LsStackCopy */
    GArray *handlers;         /* LsSignalHandler, from ls_scan_drop_bookkeeping() */
    guint64 bytes_scanned;
    guint64 bytes_unreadable;
    LsClues *clues;            /* from reading to typing; NULL if there is no block */
    struct LsScanNotes *notes; /* from reading to linking */
} LsScan;

/* The image has stopped threads, and is not needed afterwards. `hints` and `progress` may be NULL. `progress`
 * is raised atomically, up to 1000. Fails if roots may have been missed, other than in unreadable memory. */
LsScan *ls_scan_read(const LsImage *image, const LsBlockList *blocks, const LsHints *hints, gint *progress,
                     GError **error);

/* Adds a translated sentence for each part of glibc that the scan could not verify. */
void ls_scan_list_doubts(const LsScan *scan, GPtrArray *sentences);

/* After the marking: adds those sentences to the check, with how much was read and how much could not be. */
void ls_scan_describe_coverage(const LsScan *scan, LsCheck *check);

/* Before linking, in a process that has GObject: strikes out the words by which GLib points at what it does
 * not own. `stacks` is the process's array of LsStackNode. */
void ls_scan_drop_bookkeeping(LsScan *scan, const LsSymbols *symbols, const GArray *stacks);

/* Turns the words that were kept into the graph's edges. */
void ls_scan_link(LsScan *scan);

void ls_scan_free(LsScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsScan, ls_scan_free)
