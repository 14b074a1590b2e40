#include "process/heap-walk-private.h"

#include "base/error.h"
#include "process/glibc-layout.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    WINDOW_BYTES = 128 * 1024,
    LARGE_CHUNK = 4 * LS_SMALLEST_PAGE, /* after one, the window is small, as the next may be large too */
    BATCH = 1024,
    FENCE = 16,
    LEAST_CACHE = 640,
    MOST_FALSE_STARTS = 256,
    MOST_BLOCKS = G_MAXINT32 - BATCH,
};

typedef struct {
    guint64 previous_size; /* if that chunk is free */
    guint64 size_and_flags;
    guint64 words[2]; /* in a free chunk, the next and the previous one in its bin */
} Chunk;

typedef struct {
    LsWalker *walker;
    const LsArenaPart *part;
    LsRange window;
    guint n_batched;
    LsWalkedBlock batch[BATCH];
    char bytes[WINDOW_BYTES + sizeof(Chunk)];
} Cursor;

static inline guint64 size_of(const Chunk *chunk)
{
    return chunk->size_and_flags & ~(guint64)LS_CHUNK_FLAGS;
}

/* What cannot be read is zeroes, which are no chunk. */
static inline void read_chunk(Cursor *cursor, guint64 address, guint64 last_size, Chunk *chunk)
{
    if (G_UNLIKELY(address < cursor->window.start || address + sizeof *chunk > cursor->window.end)) {
        guint64 size =
            MIN(last_size < LARGE_CHUNK ? WINDOW_BYTES : sizeof *chunk, cursor->part->range.end - address);
        cursor->window = (LsRange){address, address + size};
        ls_image_read(cursor->walker->image, address, cursor->bytes, size);
        memset(cursor->bytes + size, 0, sizeof *chunk);
    }
    memcpy(chunk, cursor->bytes + (address - cursor->window.start), sizeof *chunk);
}

static void flush(Cursor *cursor)
{
    g_array_append_vals(cursor->walker->walk->blocks, cursor->batch, cursor->n_batched);
    cursor->n_batched = 0;
}

static inline void note_link(LsWalker *walker, guint64 block, const guint64 words[2], guint32 index)
{
    guint64 next = words[0] ^ block >> 12;
    if (G_UNLIKELY(next % LS_CHUNK_STEP == 0 && words[0]) &&
        (!next || ls_ranges_find(walker->mappings, next)))
        g_array_append_vals(walker->links, &(LsCacheLink){block, next, words[1], index}, 1);
}

static inline void add_block(Cursor *cursor, guint64 address, const Chunk *chunk)
{
    LsWalker *walker = cursor->walker;
    guint32 index = walker->walk->blocks->len + cursor->n_batched;
    guint64 block = address + LS_CHUNK_HEADER;
    /* A block may use the first word of the next chunk. */
    cursor->batch[cursor->n_batched++] = (LsWalkedBlock){block, size_of(chunk) - sizeof(guint64)};
    note_link(walker, block, chunk->words, index);
    if (G_UNLIKELY(size_of(chunk) >= LEAST_CACHE) &&
        ls_walker_may_be_cache(walker, size_of(chunk), chunk->words))
        g_array_append_val(walker->caches, index);
    if (G_UNLIKELY(cursor->n_batched == BATCH))
        flush(cursor);
}

/* Where the stretch ends, if this chunk is its last: the top, or a fence that keeps chunks from merging. Or
 * 0. */
static inline guint64 find_end(const LsArenaPart *part, guint64 address, const Chunk *chunk)
{
    guint64 size = size_of(chunk), room = part->range.end - address;
    if (G_LIKELY(address != part->top && (size > LS_LEAST_CHUNK || (size > FENCE && room > size + FENCE))))
        return 0;
    if (address == part->top)
        return size == room && chunk->size_and_flags & LS_PREVIOUS_IN_USE ? part->range.end : 0;
    if (!part->is_main)
        return size && size + FENCE == room && !(chunk->size_and_flags & LS_IN_THREADS_ARENA)
                   ? part->range.end
                   : 0;
    guint64 rest = LS_PAGE_SIZE - address % LS_PAGE_SIZE;
    return size == FENCE && rest <= MIN(room, 3UL * FENCE) ? address + rest : 0;
}

/* Goes from chunk to chunk. Whether one is in use shows in the next. Returns where they end, or 0. */
static guint64 walk_stretch(Cursor *cursor, guint64 address)
{
    LsWalker *walker = cursor->walker;
    const LsArenaPart *part = cursor->part;
    const guint64 arena_flag = part->is_main ? 0 : LS_IN_THREADS_ARENA;
    Chunk chunk, next;
    read_chunk(cursor, address, 0, &chunk);
    gboolean is_sound = chunk.size_and_flags & LS_PREVIOUS_IN_USE;
    while (is_sound) {
        guint64 end = find_end(part, address, &chunk), size = size_of(&chunk);
        if (G_UNLIKELY(end))
            return end;
        if (size < LS_LEAST_CHUNK || size % LS_CHUNK_STEP || size >= part->range.end - address ||
            address == part->top || chunk.size_and_flags & LS_IS_MAPPED ||
            walker->walk->blocks->len >= MOST_BLOCKS)
            break;
        read_chunk(cursor, address + size, size, &next);
        if (next.size_and_flags & LS_PREVIOUS_IN_USE) {
            is_sound = (chunk.size_and_flags & LS_IN_THREADS_ARENA) == arena_flag;
            add_block(cursor, address, &chunk);
        } else {
            is_sound = next.previous_size == size && chunk.size_and_flags & LS_PREVIOUS_IN_USE;
            ls_walker_add_free_chunk(walker, address, chunk.words[0], chunk.words[1]);
        }
        address += size;
        chunk = next;
    }
    ls_walker_fail_at(walker, address);
    return 0;
}

/* Takes back what a false start has found. */
static guint64 try_stretch(Cursor *cursor, guint64 start)
{
    LsWalker *walker = cursor->walker;
    GArray *const lists[] = {walker->walk->blocks, walker->links, walker->caches};
    const guint lengths[] = {lists[0]->len, lists[1]->len, lists[2]->len};
    guint64 link_sum = walker->link_sum, end = walk_stretch(cursor, start);
    flush(cursor);
    if (end) {
        /* A thread's heap begins with its own header, and perhaps its arena. */
        g_array_append_vals(walker->walk->heaps,
                            &(LsRange){start - (cursor->part->is_main ? 0 : start % LS_PAGE_SIZE), end}, 1);
        return end;
    }
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_set_size(lists[i], lengths[i]);
    walker->link_sum = link_sum;
    return 0;
}

/* Nothing records where the chunks go on after memory that the program took with sbrk. */
static guint64 walk_past_gap(Cursor *cursor, guint64 gap)
{
    const LsArenaPart *part = cursor->part;
    guint n_tries = 0;
    for (guint64 at = gap; at <= part->top && at < part->range.end && n_tries < MOST_FALSE_STARTS;
         at += LS_CHUNK_STEP) {
        const LsMapping *mapping = ls_ranges_find(cursor->walker->mappings, at);
        if (!mapping)
            break;
        if (!mapping->written_bytes) {
            at = mapping->range.end - LS_CHUNK_STEP;
            continue;
        }
        Chunk chunk;
        read_chunk(cursor, at, 0, &chunk);
        if (chunk.previous_size || chunk.size_and_flags % LS_CHUNK_STEP != LS_PREVIOUS_IN_USE ||
            size_of(&chunk) - LS_LEAST_CHUNK > part->range.end - at)
            continue;
        guint64 end = try_stretch(cursor, at);
        if (end) {
            g_clear_error(&cursor->walker->error);
            return end;
        }
        n_tries++;
    }
    ls_walker_fail_at(cursor->walker, gap);
    return 0;
}

static gboolean walk_part(Cursor *cursor, const LsArenaPart *part)
{
    cursor->part = part;
    cursor->window = (LsRange){0};
    guint64 end = try_stretch(cursor, part->range.start);
    while (end && end < part->range.end)
        end = walk_past_gap(cursor, end);
    return end != 0;
}

/* Keeps the blocks in the order of their addresses. */
static gboolean walk_parts(LsWalker *walker, const GArray *mapped)
{
    g_autofree Cursor *cursor = g_new0(Cursor, 1);
    cursor->walker = walker;
    guint n_taken = 0;
    for (guint i = 0; i <= walker->parts->len; i++) {
        const LsArenaPart *part =
            i < walker->parts->len ? &g_array_index(walker->parts, LsArenaPart, i) : NULL;
        for (; mapped && n_taken < mapped->len; n_taken++) {
            const LsWalkedBlock *block = &g_array_index(mapped, LsWalkedBlock, n_taken);
            if (part && block->address >= part->range.end)
                break;
            if (part && block->address + block->size > part->range.start)
                return ls_walker_fail_at(walker, block->address);
            /* A cache for large chunks may take a mapped one too. */
            guint64 words[2];
            ls_image_read(walker->image, block->address, words, sizeof words);
            note_link(walker, block->address, words, walker->walk->blocks->len);
            g_array_append_vals(walker->walk->blocks, block, 1);
        }
        if (part && !walk_part(cursor, part))
            return FALSE;
    }
    return TRUE;
}

static gboolean verify_bins(LsWalker *walker)
{
    if (walker->link_sum)
        g_set_error_literal(
            &walker->error, LS_ERROR, LS_ERROR_BUSY,
            _("Its lists of free memory are damaged, as by a write after free, or malloc was in "
              "the middle of changing them."));
    return !walker->link_sum;
}

static gboolean take_steps(LsWalker *walker)
{
    const GArray *modules = walker->walk->modules;
    if (!ls_glibc_read_layout(walker->image, modules, &walker->walk->layout, &walker->error) ||
        !ls_glibc_verify_allocator(modules, &walker->walk->layout, &walker->error) ||
        !ls_walker_find_arenas(walker))
        return FALSE;
    g_autoptr(GArray) mapped = ls_walker_find_mapped_chunks(walker);
    walker->walk->lacks_mapped_chunks = !mapped;
    return walk_parts(walker, mapped) && verify_bins(walker) && ls_walker_remove_cached(walker);
}

LsHeapWalk *ls_heap_walk(const LsImage *image, GError **error)
{
    g_autoptr(GArray) mappings = ls_image_list_mappings(image);
    if (!mappings) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED,
                            _("The program’s mappings could not be listed."));
        return NULL;
    }
    g_autoptr(LsHeapWalk) walk = g_new0(LsHeapWalk, 1);
    walk->mappings = g_array_ref(mappings);
    walk->modules = ls_mappings_find_modules(mappings, image);
    walk->blocks = g_array_new(FALSE, FALSE, sizeof(LsWalkedBlock));
    walk->heaps = g_array_new(FALSE, FALSE, sizeof(LsRange));
    g_autoptr(GArray) libc_data = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GArray) arenas = g_array_new(FALSE, FALSE, sizeof(LsArena));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(LsArenaPart));
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(LsCacheLink));
    g_autoptr(GArray) caches = g_array_new(FALSE, FALSE, sizeof(guint32));
    LsWalker walker = {image,          mappings,        walk, NULL, libc_data, arenas, parts,
                       .links = links, .caches = caches};
    if (take_steps(&walker))
        return g_steal_pointer(&walk);
    g_propagate_error(error, walker.error);
    return NULL;
}

void ls_heap_walk_free(LsHeapWalk *walk)
{
    g_array_unref(walk->blocks);
    g_array_unref(walk->heaps);
    g_array_unref(walk->mappings);
    g_array_unref(walk->modules);
    g_free(walk);
}
