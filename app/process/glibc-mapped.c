/* Finds the chunks that have mappings of their own. malloc only counts them, and the kernel merges them with
 * their neighbours, so any page outside the heaps may begin one. */
#include "process/heap-walk-private.h"

typedef struct {
    guint64 lead; /* how far into its mapping it lies */
    guint64 size_and_flags;
} Header;

typedef struct {
    const LsWalker *walker;
    gboolean needs_writable;
    GArray *blocks;
    GArray *ranges; /* LsRange: the blocks' mappings */
    guint64 bytes;
} Search;

static gboolean may_be_mallocs(const Search *search, LsRange range)
{
    while (range.start < range.end) {
        const LsMapping *mapping = ls_ranges_find(search->walker->mappings, range.start);
        if (!mapping || !ls_mapping_may_be_mallocs(mapping) || (search->needs_writable && !mapping->writable))
            return FALSE;
        range.start = mapping->range.end;
    }
    return TRUE;
}

/* The chunk's size, or 0. From glibc 2.43 on, that leaves out one header, and the lead has a flag for huge
 * pages.
 */
static guint64 read_size(const LsImage *image, guint64 start, guint64 lead)
{
    Header header;
    ls_image_read(image, start + lead, &header, sizeof header);
    guint64 size = header.size_and_flags - LS_IS_MAPPED;
    gboolean ends_with_page = (lead + size + LS_CHUNK_HEADER) % LS_PAGE_SIZE <= LS_CHUNK_HEADER;
    return (header.lead & ~1UL) == lead && size % LS_CHUNK_STEP == 0 && size >> LS_ADDRESS_BITS == 0 &&
                   size >= LS_LEAST_CHUNK && ends_with_page
               ? size
               : 0;
}

/* memalign leaves the first header as it is, and puts another before the aligned block. Returns its lead. */
static guint64 find_aligned_chunk(const LsImage *image, guint64 start, guint64 size)
{
    /* Older versions go one step further if the lead would be less than a chunk. */
    if (read_size(image, start, 2 * LS_LEAST_CHUNK - LS_CHUNK_HEADER))
        return 2 * LS_LEAST_CHUNK - LS_CHUNK_HEADER;
    for (guint64 alignment = LS_LEAST_CHUNK; alignment < size; alignment *= 2) {
        guint64 lead = alignment - start % alignment - LS_CHUNK_HEADER;
        if (read_size(image, start, lead))
            return lead;
    }
    return 0;
}

/* Returns the end of the mapping of the chunk that starts here, or 0. */
static guint64 read_chunk(const Search *search, guint64 start, LsWalkedBlock *block)
{
    const LsImage *image = search->walker->image;
    guint64 size = read_size(image, start, 0);
    if (!size)
        return 0;
    guint64 lead = find_aligned_chunk(image, start, size);
    size = read_size(image, start, lead);
    guint64 end = (start + lead + size + LS_CHUNK_HEADER) & -(guint64)LS_PAGE_SIZE;
    guint64 usable = size - (start + lead + size == end ? LS_CHUNK_HEADER : sizeof(guint64));
    *block = (LsWalkedBlock){start + lead + LS_CHUNK_HEADER, usable};
    return may_be_mallocs(search, (LsRange){start, end}) ? end : 0;
}

/* Returns where to search on. */
static guint64 add_chunk(Search *search, guint64 start)
{
    LsWalkedBlock block;
    guint64 end = read_chunk(search, start, &block);
    if (!end)
        return start + LS_PAGE_SIZE;
    g_array_append_val(search->blocks, block);
    g_array_append_vals(search->ranges, &(LsRange){start, end}, 1);
    search->bytes += end - start;
    return end;
}

/* Whether it may be a false chunk that lies over the header of a true and larger one. */
static gboolean covers_chunk(const Search *search, LsRange range, guint64 missing_bytes)
{
    LsPageWalk pages = {search->walker->image, range, LS_PAGES_WRITTEN};
    while (ls_page_walk_next(&pages)) {
        for (guint64 at = pages.run.start; at < pages.run.end; at += LS_PAGE_SIZE) {
            guint64 end = read_chunk(search, at, &(LsWalkedBlock){0}), size = range.end - range.start;
            if (end > at + size && end - at - size <= missing_bytes)
                return TRUE;
        }
    }
    return FALSE;
}

/* Bytes may be missing: glibc 2.43 counts one header too many each time that it resizes such a chunk, and
 * never takes it back. */
static gboolean is_complete(const Search *search)
{
    const LsWalker *walker = search->walker;
    if (search->blocks->len != walker->n_mapped || search->bytes > walker->mapped_bytes)
        return FALSE;
    guint64 missing_bytes = walker->mapped_bytes - search->bytes;
    for (guint i = 0; missing_bytes >= LS_PAGE_SIZE && i < search->ranges->len; i++) {
        if (covers_chunk(search, g_array_index(search->ranges, LsRange, i), missing_bytes))
            return FALSE;
    }
    return TRUE;
}

static GArray *search_mappings(const LsWalker *walker, gboolean needs_writable)
{
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(LsWalkedBlock));
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(LsRange));
    Search search = {walker, needs_writable, blocks, ranges};
    guint64 at = 0;
    for (guint i = 0; walker->n_mapped && i < walker->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(walker->mappings, LsMapping, i);
        LsPageWalk pages = {walker->image, mapping->range, LS_PAGES_WRITTEN};
        while (ls_mapping_may_be_mallocs(mapping) && mapping->written_bytes && ls_page_walk_next(&pages)) {
            for (at = MAX(at, pages.run.start); at < pages.run.end;) {
                const LsArenaPart *part = ls_ranges_find(walker->parts, at + LS_PAGE_SIZE - 1);
                at = part ? MAX(part->range.end, at + LS_PAGE_SIZE) : add_chunk(&search, at);
            }
        }
    }
    /* This search passes over a true chunk that is partly protected, and a false one could take its place. */
    if (needs_writable && walker->mapped_bytes - search.bytes >= LS_PAGE_SIZE)
        return NULL;
    return is_complete(&search) ? g_steal_pointer(&blocks) : NULL;
}

/* A program may protect a part of a block. But words that only resemble a header, as in a JVM's heap, mostly
 * lead into address space that is merely reserved. */
GArray *ls_walker_find_mapped_chunks(const LsWalker *walker)
{
    return search_mappings(walker, FALSE) ?: search_mappings(walker, TRUE);
}
