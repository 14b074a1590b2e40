/* Recognises the memory of glibc's malloc in an image. Its layout is private, so a structure counts only if
 * its fields agree with each other, and the scan tests the result against the recorded blocks. */
#pragma once

#include "process/image.h"

typedef void (*LsVisitHeap)(LsRange heap, gpointer data);

/* Visits the heaps of threads' arenas in part of an anonymous mapping, where they usually are. */
void ls_glibc_foreach_arena(const LsImage *image, LsRange range, LsVisitHeap visit, gpointer data);

/* Tests every page, and so also finds heaps of other sizes, and the pieces that the main arena maps when it
 * does not use the break. Both happen under glibc.malloc.hugetlb=2. */
void ls_glibc_search_for_heaps(const LsImage *image, LsRange range, LsVisitHeap visit, gpointer data);

/* The main arena remembers the rest of the chunk that it last split, long after that has become part of a
 * block. Returns the address of that word in libc's `data`, or 0. It follows the pointer to the top chunk,
 * which lies in `free_end`: the part of the break's heap beyond all blocks. */
guint64 ls_glibc_find_last_remainder(const LsImage *image, LsRange data, LsRange free_end);

typedef enum {
    LS_CHUNK_UNKNOWN, /* the word before the block is not the header that it should be */
    LS_CHUNK_IN_HEAP,
    LS_CHUNK_MAPPED, /* it has a mapping of its own */
} LsChunkKind;

LsChunkKind ls_glibc_read_chunk(const LsImage *image, guint64 block, guint64 size);

static inline guint64 ls_glibc_chunk_size(guint64 block_size)
{
    return MAX((block_size + 8 + 15) & ~15UL, 32);
}

/* Whether a pointer this far into a block of that size is malloc's own, to the header of the chunk after it.
 */
static inline gboolean ls_glibc_is_next_chunk(guint64 offset, guint64 size)
{
    return offset + 16 == ls_glibc_chunk_size(size);
}
