/* What the steps of a scan share. */
#pragma once

#include "scan/scan.h"

enum {
    LS_WINDOW_BYTES = 256 * 1024, /* read at a time: large enough for the call, small enough for the cache */
    LS_WINDOW_ROOM = LS_WINDOW_BYTES + 8, /* an unaligned pointer may run into the next window */
    LS_CHUNK_WORDS = 1 << 17,
    LS_MAX_READERS = 8,
};

typedef enum {
    LS_WORD_PLAIN,
    LS_WORD_DISTANCE,  /* it was added to its block's address */
    LS_WORD_TAGGED,    /* its high bits were cleared */
    LS_WORD_UNALIGNED, /* it was put together from two words */
} LsWordKind;

enum { LS_FARTHEST_FIELD = (1 << 14) - 1 };

/* A word that may point into a block. */
typedef struct {
    guint64 address : 48;
    guint64 field : 14; /* how many words into its own block it lies, up to LS_FARTHEST_FIELD */
    guint64 kind : 2;   /* LsWordKind */
} LsKeptWord;

G_STATIC_ASSERT(LS_ADDRESS_BITS <= 48);

/* Returns FALSE for most words that point into no block, with or without a tag in their high bits. */
static inline gboolean ls_sift_word(LsSieve sieve, guint64 word, guint field, LsKeptWord *kept)
{
    guint64 address = word & ((G_GUINT64_CONSTANT(1) << LS_ADDRESS_BITS) - 1);
    if (!ls_sieve_passes(sieve, address))
        return FALSE;
    *kept = (LsKeptWord){address, field, address == ls_untag(word) ? LS_WORD_PLAIN : LS_WORD_TAGGED};
    return TRUE;
}

/* What one thread found in its share of the blocks. Until linking, `first_edge` holds each block's count. */
typedef struct {
    guint32 first_block, end_block;
    GPtrArray *chunks; /* of LS_CHUNK_WORDS LsKeptWord each; linking frees them as it goes */
    guint64 n_words;
    GArray
        *entry_points; /* guint64: addresses inside objects by which they are held, such as further bases */
} LsBlockWords;

typedef struct {
    guint32 source, target;
} LsAddedEdge;

typedef struct LsScanNotes {
    GArray *added_edges; /* LsAddedEdge, each in place of a word that was struck out */
    guint8 *idioms;      /* LsIdiom, of each block */
    GArray *root_words;  /* LsKeptWord, one for each root edge */
    LsBlockWords shares[LS_MAX_READERS];
    guint n_shares;
    int exiting_tid; /* or 0 */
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
