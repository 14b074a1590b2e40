/* Builds the pointer graph of a stopped process. Only reading needs it stopped; linking comes after. */
#pragma once

#include "process/stack-frames.h"
#include "process/supervisor/protocol.h"
#include "scan/areas.h"
#include "scan/graph.h"

/* The thread that asked for the check, and its state as the program left it. */
typedef struct {
    guint64 descriptor;
    LsRequestEvent state;
} LsAsker;

typedef struct {
    LsGraph *graph;
    LsAreas *areas;
    GArray *threads;          /* LsStoppedThread */
    GHashTable *stack_copies; /* a thread's id -> LsStackCopy */
    LsRangeMap *mappers;      /* the program's own mappings, each with the location of its mmap call */
    LsAmount in_pools;        /* blocks that hold a custom pool's blocks: roots, and not in the graph */
    guint64 bytes_scanned;
    guint64 bytes_unreadable;
    struct LsScanNotes *notes; /* from reading to linking */
} LsScan;

/* `asker` may be NULL. `progress` is raised atomically, up to 1000. */
LsScan *ls_scan_read(const LsTarget *target, GArray *threads, const LsAsker *asker, gint *progress,
                     GError **error);

/* Fills `mappers`. The process need not be stopped. */
void ls_scan_note_mappers(LsScan *scan, const LsHeap *heap);

/* Turns the words that were kept into the graph's edges. */
void ls_scan_link(LsScan *scan);

void ls_scan_free(LsScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsScan, ls_scan_free)
