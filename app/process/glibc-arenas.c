/* Finds malloc's arenas and their heaps. libc exports none of its variables, so they are known by their
 * shapes.
 */
#include "base/error.h"
#include "process/glibc-heap.h"
#include "process/heap-walk-private.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    WORD = sizeof(guint64),
    MOST_ARENAS = 1 << 14,
    MOST_LIBC_DATA = 1 << 20, /* bytes */
    NOT_CONTIGUOUS = 2,
    LEAST_HEAP_BITS = 20,
    MOST_HEAP_BITS = 32,
    USUAL_MOST_MAPPED = 65536,
    MOST_SMALL_CACHE_BINS = 64,
};

/* struct malloc_state begins with a lock and flags. Up to glibc 2.42, one more word and the fast bins follow.
 */
enum { SHORT_HEAD = WORD, LONG_HEAD = (2 + LS_N_FAST_BINS) * WORD };

typedef struct {
    guint64 top, last_remainder;
    struct {
        guint64 next, previous;
    } bins[LS_N_BINS];
    guint32 bin_map[4];
    guint64 next, next_free, n_threads, system_bytes, most_system_bytes;
} ArenaBody;

/* The end of struct malloc_par. */
typedef struct {
    guint32 huge_page_flags, n_mapped, mapped_limit, most_mapped, has_fixed_threshold, padding;
    guint64 mapped_bytes, most_mapped_bytes, break_start;
    guint64 n_cache_bins, largest_cached, cache_capacity;
} Parameters;

typedef struct {
    guint64 arena, previous, size, writable_size, page_size, padding;
} HeapHeader;

gboolean ls_walker_fail_at(LsWalker *walker, guint64 address)
{
    g_clear_error(&walker->error);
    g_set_error(&walker->error, LS_ERROR, LS_ERROR_BUSY,
                _("Its heap is damaged near %p, or malloc was in the middle of changing it."),
                GSIZE_TO_POINTER(address));
    return FALSE;
}

static gboolean fail_as_unknown(LsWalker *walker)
{
    g_set_error_literal(
        &walker->error, LS_ERROR, LS_ERROR_BUSY,
        _("The records of its malloc were not found. They are damaged, or this version of glibc "
          "keeps them in a way that Leakscope does not know."));
    return FALSE;
}

/* Returns their address. They are the end of the module, from its first writable mapping on. */
static guint64 read_libc_data(LsWalker *walker)
{
    LsRange libc = walker->walk->layout.libc;
    for (guint i = 0; i < walker->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(walker->mappings, LsMapping, i);
        if (mapping->writable && ls_range_contains(libc, mapping->range.start)) {
            g_array_set_size(walker->libc_data, MIN(libc.end - mapping->range.start, MOST_LIBC_DATA) / WORD);
            ls_image_read(walker->image, mapping->range.start, walker->libc_data->data,
                          (gsize)walker->libc_data->len * WORD);
            return mapping->range.start;
        }
    }
    return 0;
}

/* Whether `next` leads from arena to arena, and back to the first. */
static gboolean is_ring(const LsImage *image, guint64 first, gsize head)
{
    guint64 arena = first;
    for (guint i = 0; i < MOST_ARENAS; i++) {
        if (ls_image_read(image, arena + head + offsetof(ArenaBody, next), &arena, sizeof arena))
            break;
        if (arena == first)
            return TRUE;
        if (arena % LS_PAGE_SIZE != sizeof(HeapHeader))
            break;
    }
    return FALSE;
}

/* A bin is linked like a chunk whose header would lie before it. The last is never used, so it points at
 * itself; before the first call of malloc, all are 0. Returns the arena's address, or 0. */
static guint64 find_main_arena(const LsWalker *walker, guint64 data, gsize *head)
{
    const gsize last_bin = offsetof(ArenaBody, bins[LS_N_BINS - 1]);
    const GArray *words = walker->libc_data;
    for (gsize i = LONG_HEAD / WORD; i + sizeof(ArenaBody) / WORD <= words->len; i++) {
        const ArenaBody *body = (const ArenaBody *)&g_array_index(words, guint64, i);
        guint64 address = data + i * WORD, empty = body->top ? address + last_bin - LS_CHUNK_HEADER : 0;
        if (body->bins[LS_N_BINS - 1].next != empty || body->bins[LS_N_BINS - 1].previous != empty ||
            !body->next || body->system_bytes > body->most_system_bytes + G_MAXUINT32)
            continue;
        for (*head = SHORT_HEAD; *head <= LONG_HEAD; *head += LONG_HEAD - SHORT_HEAD) {
            if (body->top ? is_ring(walker->image, address - *head, *head)
                          : body->next == address - *head && body->n_threads == 1)
                return address - *head;
        }
    }
    return 0;
}

/* Returns the address of the next. */
static guint64 read_arena(LsWalker *walker, guint64 address, gsize head)
{
    guint32 lock_and_flags[2];
    ArenaBody body;
    ls_image_read(walker->image, address, lock_and_flags, sizeof lock_and_flags);
    ls_image_read(walker->image, address + head, &body, sizeof body);
    LsArena arena = {address, body.top, body.system_bytes, !(lock_and_flags[1] & NOT_CONTIGUOUS)};
    if (head == LONG_HEAD)
        ls_image_read(walker->image, address + head - sizeof arena.fast_bins, arena.fast_bins,
                      sizeof arena.fast_bins);
    for (guint i = 0; body.top && i < LS_N_BINS; i++) {
        guint64 bin = address + head + offsetof(ArenaBody, bins) + i * sizeof *body.bins - LS_CHUNK_HEADER;
        ls_walker_add_free_chunk(walker, bin, body.bins[i].next, body.bins[i].previous);
    }
    g_array_append_val(walker->arenas, arena);
    return body.next;
}

static guint64 find_end_of_top(const LsWalker *walker, const LsArena *arena)
{
    guint64 size;
    ls_image_read(walker->image, arena->top + WORD, &size, sizeof size);
    return arena->top + (size & ~(guint64)LS_CHUNK_FLAGS);
}

static gboolean may_be_parameters(const LsWalker *walker, const Parameters *found)
{
    const LsMapping *start = ls_ranges_find(walker->mappings, found->break_start);
    return found->has_fixed_threshold <= 1 && !found->padding &&
           found->largest_cached >= (found->n_cache_bins - 1) * LS_CHUNK_STEP &&
           found->n_mapped <= found->most_mapped + MOST_ARENAS &&
           found->n_cache_bins - 1 < MOST_SMALL_CACHE_BINS && found->largest_cached <= G_MAXUINT32 &&
           found->cache_capacity <= G_MAXUINT16 && found->most_mapped_bytes >> LS_ADDRESS_BITS == 0 &&
           found->mapped_bytes >> LS_ADDRESS_BITS == 0 &&
           (found->break_start ? start && ls_mapping_may_be_mallocs(start) &&
                                     !ls_range_contains(walker->walk->layout.libc, found->break_start)
                               : found->mapped_limit == USUAL_MOST_MAPPED);
}

static gboolean find_parameters(LsWalker *walker, guint64 *break_start)
{
    const GArray *words = walker->libc_data;
    gboolean has_break = g_array_index(walker->arenas, LsArena, 0).system_bytes != 0;
    for (gsize i = 0; i + sizeof(Parameters) / WORD <= words->len; i++) {
        Parameters found;
        memcpy(&found, &g_array_index(words, guint64, i), sizeof found);
        if ((found.break_start != 0) == has_break && may_be_parameters(walker, &found)) {
            walker->n_mapped = found.n_mapped;
            walker->mapped_bytes = found.mapped_bytes;
            walker->cache_capacity = found.cache_capacity;
            *break_start = found.break_start;
            return TRUE;
        }
    }
    return fail_as_unknown(walker);
}

static void add_part(LsWalker *walker, const LsArena *arena, guint64 start, guint64 end)
{
    LsArenaPart part = {{(start + LS_CHUNK_STEP - 1) & -(guint64)LS_CHUNK_STEP, end},
                        arena->top,
                        arena == &g_array_index(walker->arenas, LsArena, 0)};
    g_array_append_val(walker->parts, part);
}

/* A heap is aligned to the largest size that one may have, which depends on the size of huge pages. */
static guint64 find_newest_heap(const LsWalker *walker, const LsArena *arena)
{
    guint64 end = find_end_of_top(walker, arena);
    for (guint bits = MOST_HEAP_BITS; bits >= LEAST_HEAP_BITS; bits--) {
        guint64 start = arena->top >> bits << bits;
        const LsMapping *mapping = ls_ranges_find(walker->mappings, start);
        HeapHeader heap;
        if (mapping && ls_mapping_may_be_mallocs(mapping) &&
            !ls_image_read(walker->image, start, &heap, sizeof heap) && heap.arena == arena->address &&
            start + heap.size == end)
            return start;
    }
    return 0;
}

static gboolean find_threads_heaps(LsWalker *walker, const LsArena *arena, gsize head)
{
    guint64 total = 0, start = find_newest_heap(walker, arena);
    HeapHeader heap;
    for (; start && walker->parts->len < 64 * MOST_ARENAS; start = heap.previous) {
        if (start % (1 << LEAST_HEAP_BITS) || ls_image_read(walker->image, start, &heap, sizeof heap) ||
            heap.arena != arena->address || !heap.size || heap.size % LS_PAGE_SIZE ||
            heap.size > heap.writable_size || heap.size > arena->system_bytes - total ||
            !heap.previous != (start + sizeof heap == arena->address))
            return ls_walker_fail_at(walker, start);
        add_part(walker, arena, start + sizeof heap + (heap.previous ? 0 : head + sizeof(ArenaBody)),
                 start + heap.size);
        total += heap.size;
    }
    return (total && total == arena->system_bytes) || ls_walker_fail_at(walker, arena->top);
}

static void add_piece(LsRange piece, gpointer data)
{
    LsWalker *walker = data;
    guint64 first_word;
    ls_image_read(walker->image, piece.start, &first_word, sizeof first_word);
    /* A thread's heap begins with its arena. */
    if (first_word)
        return;
    /* No fence parts the top from a piece that was mapped just above it. */
    const LsArena *arena = &g_array_index(walker->arenas, LsArena, 0);
    guint64 end =
        ls_range_contains(piece, arena->top) ? MIN(find_end_of_top(walker, arena), piece.end) : piece.end;
    add_part(walker, arena, piece.start, end);
    if (end < piece.end)
        add_part(walker, arena, end, piece.end);
}

/* Where the break cannot grow, and with huge pages, the main arena maps pieces and keeps no list of them. */
static gboolean find_main_pieces(LsWalker *walker, const LsArena *arena)
{
    for (guint i = 0; i < walker->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(walker->mappings, LsMapping, i);
        if (ls_mapping_may_be_mallocs(mapping) && mapping->written_bytes)
            ls_glibc_search_for_heaps(walker->image, mapping->range, add_piece, walker);
    }
    guint64 total = 0;
    for (guint i = 0; i < walker->parts->len; i++) {
        LsRange piece = g_array_index(walker->parts, LsArenaPart, i).range;
        total += piece.end - piece.start;
    }
    return total == arena->system_bytes || ls_walker_fail_at(walker, arena->top);
}

static gboolean find_main_heap(LsWalker *walker, const LsArena *arena, guint64 break_start)
{
    if (!arena->system_bytes)
        return TRUE;
    if (!arena->is_contiguous)
        return find_main_pieces(walker, arena);
    guint64 end = find_end_of_top(walker, arena);
    add_part(walker, arena, break_start, end);
    return end - break_start == arena->system_bytes || ls_walker_fail_at(walker, arena->top);
}

static int compare_parts(gconstpointer first, gconstpointer second)
{
    const LsRange *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static gboolean sort_parts(LsWalker *walker)
{
    g_array_sort(walker->parts, compare_parts);
    guint64 end = 0;
    for (guint i = 0; i < walker->parts->len; i++) {
        LsRange part = g_array_index(walker->parts, LsArenaPart, i).range;
        if (part.start < end || part.start >= part.end || part.end % LS_CHUNK_STEP ||
            part.end >> LS_ADDRESS_BITS)
            return ls_walker_fail_at(walker, part.start);
        end = part.end;
    }
    return TRUE;
}

gboolean ls_walker_find_arenas(LsWalker *walker)
{
    gsize head = 0;
    guint64 first = find_main_arena(walker, read_libc_data(walker), &head), break_start = 0;
    if (!first)
        return fail_as_unknown(walker);
    for (guint64 next = first; (next = read_arena(walker, next, head)) != first;) {
        if (walker->arenas->len > MOST_ARENAS)
            return ls_walker_fail_at(walker, next);
    }
    const LsArena *arenas = (const LsArena *)walker->arenas->data;
    if (!find_parameters(walker, &break_start) || !find_main_heap(walker, arenas, break_start))
        return FALSE;
    for (guint i = 1; i < walker->arenas->len; i++) {
        if (!find_threads_heaps(walker, &arenas[i], head))
            return FALSE;
    }
    return sort_parts(walker);
}
