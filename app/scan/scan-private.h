/* What the steps of a scan share. */
#pragma once

#include "scan/scan.h"

enum {
    LS_WINDOW_BYTES = 256 * 1024, /* read at a time: large enough for the call, small enough for the cache */
    LS_CHUNK_WORDS = 1 << 17,
    LS_GRANULE_BITS = 20,
    LS_N_GRANULES = 1 << 16,
    LS_MAX_READERS = 8,
};

/* Marks a kept word that was computed from a distance. */
#define LS_FROM_OFFSET (G_GUINT64_CONSTANT(1) << 63)

/* Tells quickly which words cannot point into a block. */
typedef struct {
    guint64 lowest, span;
    guint8 granules[LS_N_GRANULES]; /* whether a block touches that megabyte, or one that shares its entry */
} LsHeapFilter;

static inline gboolean ls_heap_filter_passes(const LsHeapFilter *filter, guint64 word)
{
    return word - filter->lowest <= filter->span &&
           filter->granules[(word >> LS_GRANULE_BITS) % LS_N_GRANULES];
}

/* What one thread found in its share of the blocks. Until linking, `first_edge` holds each block's count. */
typedef struct {
    guint32 first_block, end_block;
    GPtrArray *chunks; /* of LS_CHUNK_WORDS words each; linking frees them as it goes */
    guint64 n_words;
    GArray *table_pointers; /* guint64: the addresses at which objects have a further pointer to a vtable */
} LsBlockWords;

typedef struct LsScanNotes {
    LsHeapFilter filter;
    LsRange libc;
    guint32 *spare;     /* of each block; NULL if none has any */
    GArray *pools;      /* LsRange, by address */
    GArray *root_words; /* guint64, one for each root edge */
    LsBlockWords shares[LS_MAX_READERS];
    guint n_shares;
} LsScanNotes;

/* The bytes of a block that the program may use. */
static inline guint64 ls_scan_extent(const LsScan *scan, guint32 block)
{
    return scan->graph->blocks[block].size + (scan->notes->spare ? scan->notes->spare[block] : 0);
}

/* Gives each share's element of `tasks` to `work`, all at once, and waits for them. */
void ls_scan_work_on_shares(const LsScanNotes *notes, GThreadFunc work, gpointer tasks, gsize task_size);

/* In scan-blocks.c. */
void ls_scan_list_blocks(LsScan *scan, const LsHeap *heap);
void ls_scan_read_blocks(LsScan *scan, const LsProcessMemory *memory, gint *progress);

/* In scan-roots.c. */
void ls_scan_read_roots(LsScan *scan, const LsTarget *target, const LsProcessMemory *memory,
                        const LsAsker *asker);

/* In scan-edges.c. */
void ls_scan_make_edges(LsScan *scan);
