/* Lists the blocks of a process that nobody recorded, by walking glibc's heap in an image of it.
 *
 * The layout is private, so the walk accepts it only if all of it agrees: each heap's chunks lead to its end,
 * the heaps add up to their arena's total, the free chunks are just those in the bins, and the caches hold
 * only chunks of their sizes. It needs no debug symbols, and none of the modules' files. */
#pragma once

#include "process/mapped-modules.h"

typedef struct {
    guint64 address;
    guint64 size : 63; /* as from malloc_usable_size(); the program asked for up to LS_WALK_SLACK less */
    /* It bears the marks of a cached chunk, but is in no cache: malloc may be moving it. Never call it lost.
     */
    guint64 may_be_free : 1;
} LsWalkedBlock;

enum { LS_WALK_SLACK = 31 }; /* bytes; up to a page more in a block that has a mapping of its own */

/* A thread that is inside malloc or free may have the block of that call only by its header, which lies so
 * many bytes before it. That block may be listed. */
enum { LS_CHUNK_HEADER = 16 };

typedef struct {
    GArray *blocks;   /* LsWalkedBlock, by address: those in use */
    GArray *heaps;    /* LsRange, by address: the arenas' memory, free or not. Mapped chunks lie outside. */
    GArray *mappings; /* LsMapping */
    GArray *modules;  /* LsMappedModule */
    LsLayout layout;  /* as from ls_glibc_read_layout() */
    /* The mapped chunks that were found are not those that malloc counts, so none is listed. Another try may
     * help. */
    gboolean lacks_mapped_chunks;
} LsHeapWalk;

/* The image's threads stand still. The error is LS_ERROR_BUSY if another try may help, once the process has
 * run on: a heap that is being changed looks like one that is damaged. It is LS_ERROR_PROGRAM_UNSUPPORTED for
 * another allocator or C library. */
LsHeapWalk *ls_heap_walk(const LsImage *image, GError **error);
void ls_heap_walk_free(LsHeapWalk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsHeapWalk, ls_heap_walk_free)
