#include "process/glibc-heap.h"

#include <string.h>

enum {
    USUAL_HEAP_ALIGNMENT = 64 << 20,
    LEAST_HEAP_ALIGNMENT = 256 << 10,
    LEAST_LAST_PIECE = 128 << 10, /* of the main arena; it alone has no fence */
    LEAST_CHUNK = 32,
    FENCE_SIZE = 16, /* a chunk of this size ends a piece */
    WINDOW_BYTES = 16 * LS_SMALLEST_PAGE,
};

enum { PREVIOUS_IN_USE = 1, IS_MAPPED = 2, CHUNK_FLAGS = 7 };

typedef struct {
    guint64 previous_size; /* if that chunk is free */
    guint64 size_and_flags;
} ChunkHeader;

typedef struct {
    guint64 arena, previous, size, writable_size;
} HeapHeader;

/* Returns the end of the thread's heap that starts here, or 0. */
static guint64 find_heaps_end(const LsImage *image, guint64 start)
{
    HeapHeader heap, first;
    ls_image_read(image, start, &heap, sizeof heap);
    /* An arena's state directly follows the header of its first heap. */
    guint64 arena_offset = heap.arena % LEAST_HEAP_ALIGNMENT, first_start = heap.arena - arena_offset;
    /* Each heap is aligned to the largest size that one may have. */
    guint64 starts = start | first_start | heap.previous, alignment = starts & -starts;
    if (arena_offset < sizeof heap || arena_offset > 64 || (first_start == start) != !heap.previous ||
        alignment < LEAST_HEAP_ALIGNMENT || !heap.size ||
        (heap.size | heap.writable_size) % LS_PAGE_SIZE != 0 || heap.size > heap.writable_size ||
        heap.writable_size > alignment)
        return 0;
    ls_image_read(image, first_start, &first, sizeof first);
    return first.arena == heap.arena ? start + heap.writable_size : 0;
}

void ls_glibc_foreach_arena(const LsImage *image, LsRange range, LsVisitHeap visit, gpointer data)
{
    for (guint64 at = (range.start + USUAL_HEAP_ALIGNMENT - 1) & -(guint64)USUAL_HEAP_ALIGNMENT;
         at < range.end; at += USUAL_HEAP_ALIGNMENT) {
        LsPageWalk first_page = {image, {at, at + LS_PAGE_SIZE}, LS_PAGES_WRITTEN};
        guint64 end = ls_page_walk_next(&first_page) ? find_heaps_end(image, at) : 0;
        if (end)
            visit((LsRange){at, end}, data);
    }
}

/* Whether the chunk may be one of the main arena's, after one of `previous_size`, or first if that is 0. */
static gboolean may_follow(ChunkHeader chunk, guint64 previous_size, guint64 room)
{
    guint64 size = chunk.size_and_flags & ~(guint64)PREVIOUS_IN_USE;
    if (size % FENCE_SIZE != 0 || size == 0 || size > room)
        return FALSE;
    if (chunk.size_and_flags & PREVIOUS_IN_USE)
        return previous_size || !chunk.previous_size;
    return previous_size && chunk.previous_size == previous_size;
}

/* Walks from chunk to chunk. Returns the end of the piece of the main arena that starts here, or 0. */
static guint64 find_pieces_end(const LsImage *image, guint64 start, guint64 limit)
{
    ChunkHeader chunk;
    ls_image_read(image, start, &chunk, sizeof chunk);
    if (!may_follow(chunk, 0, limit - start))
        return 0;
    g_autofree char *window = g_malloc(WINDOW_BYTES);
    LsRange read = {0};
    guint64 at = start, size = 0;
    for (; at < limit && (size != FENCE_SIZE || at % LS_PAGE_SIZE != 0); at += size) {
        if (at >= read.end) {
            read = (LsRange){at, MIN(at + WINDOW_BYTES, limit)};
            ls_image_read(image, at, window, read.end - read.start);
        }
        memcpy(&chunk, window + (at - read.start), sizeof chunk);
        if (!may_follow(chunk, size, limit - at))
            break;
        size = chunk.size_and_flags & ~(guint64)CHUNK_FLAGS;
    }
    return at % LS_PAGE_SIZE == 0 && (size == FENCE_SIZE || at - start >= LEAST_LAST_PIECE) ? at : 0;
}

void ls_glibc_search_for_heaps(const LsImage *image, LsRange range, LsVisitHeap visit, gpointer data)
{
    range = (LsRange){(range.start + LS_PAGE_SIZE - 1) & -(guint64)LS_PAGE_SIZE,
                      range.end & -(guint64)LS_PAGE_SIZE};
    guint64 at = 0;
    for (LsPageWalk pages = {image, range, LS_PAGES_WRITTEN}; ls_page_walk_next(&pages);) {
        for (at = MAX(at, pages.run.start); at < pages.run.end;) {
            guint64 end = at % LEAST_HEAP_ALIGNMENT == 0 ? find_heaps_end(image, at) : 0;
            if (!end)
                end = find_pieces_end(image, at, range.end);
            if (end)
                visit((LsRange){at, end}, data);
            at = end ? end : at + LS_PAGE_SIZE;
        }
    }
}

LsChunkKind ls_glibc_read_chunk(const LsImage *image, guint64 block, guint64 size)
{
    guint64 header;
    ls_image_read(image, block - sizeof header, &header, sizeof header);
    guint64 chunk_size = header & ~(guint64)CHUNK_FLAGS;
    if (header & IS_MAPPED) {
        /* It ends with its mapping, or one header before. */
        guint64 end = block + chunk_size;
        return chunk_size >= size && end % LS_PAGE_SIZE <= sizeof(ChunkHeader) ? LS_CHUNK_MAPPED
                                                                               : LS_CHUNK_UNKNOWN;
    }
    /* A rest that is too small for another chunk stays with the block. */
    return chunk_size - ls_glibc_chunk_size(size) <= LEAST_CHUNK ? LS_CHUNK_IN_HEAP : LS_CHUNK_UNKNOWN;
}

guint64 ls_glibc_find_last_remainder(const LsImage *image, LsRange data, LsRange free_end)
{
    gsize count = MIN(data.end - data.start, WINDOW_BYTES) / sizeof(guint64);
    g_autofree guint64 *words = g_new(guint64, count);
    ls_image_read(image, data.start, words, count * sizeof *words);
    for (gsize i = 0; i < count; i++) {
        ChunkHeader top;
        if (words[i] % sizeof top == 0 && ls_range_contains(free_end, words[i]) &&
            !ls_image_read(image, words[i], &top, sizeof top) &&
            words[i] + (top.size_and_flags & ~(guint64)CHUNK_FLAGS) == free_end.end)
            return data.start + (i + 1) * sizeof *words;
    }
    return 0;
}
