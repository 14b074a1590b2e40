/* What the steps of a scan share. */
#pragma once

#include "scan/scan.h"

enum {
    LS_WINDOW_BYTES = 256 * 1024, /* read at a time: large enough for the call, small enough for the cache */
    LS_CHUNK_WORDS = 1 << 17,
    LS_MAX_READERS = 8,
};

/* Marks a kept word that was computed from a distance. */
#define LS_FROM_OFFSET (G_GUINT64_CONSTANT(1) << 63)

/* What one thread found in its share of the blocks. Until linking, `first_edge` holds each block's count. */
typedef struct {
    guint32 first_block, end_block;
    GPtrArray *chunks; /* of LS_CHUNK_WORDS words each; linking frees them as it goes */
    guint64 n_words;
    GArray *table_pointers; /* guint64: the addresses at which objects have a further pointer to a vtable */
} LsBlockWords;

typedef struct LsScanNotes {
    guint8 *idioms;     /* LsIdiom, of each block */
    GArray *root_words; /* guint64, one for each root edge */
    LsBlockWords shares[LS_MAX_READERS];
    guint n_shares;
} LsScanNotes;

/* Gives each share's element of `tasks` to `work`, all at once, and waits for them. */
void ls_scan_work_on_shares(const LsScanNotes *notes, GThreadFunc work, gpointer tasks, gsize task_size);

/* In scan-roots.c and scan-blocks.c. They return FALSE if the image could not describe some pages. */
gboolean ls_scan_read_roots(LsScan *scan, const LsImage *image, const GArray *kernel_pointers);
gboolean ls_scan_read_blocks(LsScan *scan, const LsImage *image, gint *progress);

/* In scan-edges.c. */
void ls_scan_make_edges(LsScan *scan);

/* Drops the root edges from the frames of libc in which a thread waits, apart from saved registers. */
void ls_idle_frames_drop_edges(LsScan *scan);
