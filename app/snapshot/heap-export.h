/* Turns the changing heap into the parts of a snapshot. */
#pragma once

#include "heap/heap.h"
#include "snapshot/snapshot.h"

enum { LS_MAX_MAP_RUNS = 1 << 15 };

typedef struct {
    guint64 address;
    guint64 size : 56;
    guint64
        verdict : 8; /* LsVerdict; reachable for an inherited block that the process did not lose itself */
} LsUnreachedBlock;

/* The blocks that a check did not reach. A block that is younger than the check has only the address in
 * common. */
typedef struct {
    GArray *blocks; /* LsUnreachedBlock, by address; or NULL */
    float time;     /* by the heap's clock */
} LsLostBlocks;

/* Fills the process's stacks and buckets. If `is_final`, the heap will not change again, and its tables are
 * shared instead of copied. */
void ls_heap_export_tables(const LsHeap *heap, gboolean is_final, LsProcess *process);

typedef struct {
    guint64 address;
    LsBlock block;
} LsCopiedBlock;

/* Appends one slice of the blocks to an array of LsCopiedBlock, as ls_heap_foreach_from() visits them. */
guint64 ls_heap_copy_slice(const LsHeap *heap, guint64 from, GArray *slice);

/* Fills a process's size classes, cohorts and map, slice by slice. */
typedef struct LsBlockExport LsBlockExport;

LsBlockExport *ls_block_export_new(LsProcess *process, LsLostBlocks lost);
void ls_block_export_free(LsBlockExport *export);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsBlockExport, ls_block_export_free)

/* The process has its tables and timeline by now. Blocks that are younger than those are left out. */
void ls_block_export_add(LsBlockExport *export, const GArray *slice);
