/* Reads the blocks on all cores, keeping the words that may point into blocks. */
#include "base/large-array.h"
#include "scan/idioms.h"
#include "scan/immortals.h"
#include "scan/scan-private.h"
#include "scan/unaligned.h"

enum { BLOCKS_PER_READER = 50000 };

void ls_scan_work_on_shares(const LsScanNotes *notes, GThreadFunc work, gpointer tasks, gsize task_size)
{
    g_autoptr(GPtrArray) threads =
        g_ptr_array_new_with_free_func((GDestroyNotify)(void (*)(void))g_thread_join);
    for (guint i = 1; i < notes->n_shares; i++)
        g_ptr_array_add(threads, g_thread_new("scan", work, (char *)tasks + i * task_size));
    if (notes->n_shares)
        work(tasks);
}

/* Where vtables can be. */
typedef struct {
    GArray *ranges;                 /* LsRange */
    guint8 granules[LS_N_GRANULES]; /* as in LsBlockList */
} ConstantData;

typedef struct {
    alignas(128) const LsScan *scan; /* no two readers share a cache line */
    const LsBlockList *list;
    guint8 *idioms;
    const LsImage *image;
    const ConstantData *constant_data;
    LsBlockWords found;
    LsKeptWord *next, *chunk_end;
    guint64 *window;
    guint32 block;                         /* that is being read */
    GArray *unaligned;                     /* LsUnalignedWord, in the window */
    const LsUnalignedWord *next_unaligned; /* in that array, which ends in a sentinel */
    GArray *immortals;                     /* LsImmortal: candidates */
    GArray *copies;                        /* for the clues */
    guint64 bytes_scanned, bytes_unreadable;
    gboolean lacks_pages;
    gboolean has_narrow_tables;
    gint *progress; /* NULL in all readers but one */
} Reader;

G_GNUC_NO_INLINE static LsKeptWord *add_chunk(Reader *reader)
{
    LsKeptWord *chunk = g_new(LsKeptWord, LS_CHUNK_WORDS);
    reader->chunk_end = chunk + LS_CHUNK_WORDS;
    g_ptr_array_add(reader->found.chunks, chunk);
    return chunk;
}

static inline void count_words(Reader *reader, guint32 count)
{
    reader->found.n_words += count;
    reader->scan->graph->first_edge[reader->block] += count;
}

static void keep_word(Reader *reader, LsKeptWord word)
{
    if (reader->next == reader->chunk_end)
        reader->next = add_chunk(reader);
    *reader->next++ = word;
    count_words(reader, 1);
}

/* Like keep_word() for each that passes, with the state in registers. `field` is that of the first. */
static inline void sift_words(Reader *reader, const guint64 *words, gsize count, guint64 field)
{
    const LsSieve sieve = ls_block_list_sieve(reader->list);
    LsKeptWord *next = reader->next, kept;
    guint32 n_kept = 0;
    for (gsize i = 0; i < count; i++) {
        if (!ls_sift_word(sieve, words[i], MIN(field + i, LS_FARTHEST_FIELD), &kept))
            continue;
        if (G_UNLIKELY(next == reader->chunk_end))
            next = add_chunk(reader);
        /* An assignment of bit fields would read the fresh page first, and so fault twice. */
        memcpy(next++, &kept, sizeof kept);
        n_kept++;
    }
    reader->next = next;
    count_words(reader, n_kept);
}

/* As long as they all fit, GLib's hash tables keep their pointers in 32 bits. They do in a program that is
 * not position-independent, whose heap is low. The length of such an array is a power of two. */
static inline gboolean may_be_narrow_table(const Reader *reader, const LsGraphBlock *block)
{
    return reader->has_narrow_tables && block->size >= 8 * sizeof(guint32) &&
           ls_block_may_have_size(block, G_GUINT64_CONSTANT(1) << (ls_size_class(block->size) - 1));
}

G_GNUC_NO_INLINE static void sift_halves(Reader *reader, const guint64 *words, gsize count, guint64 field)
{
    for (gsize i = 0; i < count; i++) {
        const guint64 parts[] = {words[i], (guint32)words[i], words[i] >> 32};
        for (guint part = 0; part < (parts[2] ? G_N_ELEMENTS(parts) : 1); part++)
            sift_words(reader, &parts[part], 1, field + i);
    }
}

static inline gboolean is_table_pointer(const Reader *reader, guint64 word)
{
    return reader->constant_data->granules[ls_granule_of(word)] && word % 8 == 0 &&
           ls_ranges_find(reader->constant_data->ranges, word);
}

/* Takes those that begin before `limit`, and keeps those that lie in the block. */
G_GNUC_NO_INLINE static void keep_unaligned(Reader *reader, LsRange block, guint64 limit)
{
    while (reader->next_unaligned->source < limit) {
        LsUnalignedWord word = *reader->next_unaligned++;
        if (word.source >= block.start && word.source + sizeof word.address <= block.end)
            keep_word(reader, (LsKeptWord){word.address, .kind = LS_WORD_UNALIGNED});
    }
}

G_GNUC_NO_INLINE static void scan_rarer_kinds(Reader *reader, const LsGraphBlock *block, guint64 address,
                                              const guint64 *words, gsize count)
{
    gboolean is_object = reader->idioms[reader->block] & LS_IDIOM_OBJECT;
    if (address == block->address && ls_is_exception(words, count)) {
        const guint64 entries[] = {address + LS_EXCEPTION_RECORD, address + LS_EXCEPTION_UNWINDER,
                                   address + LS_EXCEPTION_OBJECT};
        g_array_append_vals(reader->found.entry_points, entries, G_N_ELEMENTS(entries));
        return;
    }
    for (gsize i = 0; i < count; i++) {
        guint64 source = address + i * sizeof *words, distant = block->address + (words[i] & ~1UL);
        if (is_object && source != block->address && is_table_pointer(reader, words[i]))
            g_array_append_val(reader->found.entry_points, source);
        if (block->flags & LS_BLOCK_HAS_OFFSETS && words[i] > 1 && distant % sizeof *words == 0 &&
            ls_block_list_may_cover(reader->list, distant))
            keep_word(reader, (LsKeptWord){distant, .kind = LS_WORD_DISTANCE});
    }
}

/* `words` are those of the present block in `part`. The block may end inside the last. */
static inline __attribute__((always_inline)) void scan_words(Reader *reader, LsRange part,
                                                             const guint64 *words)
{
    const LsBlockList *list = reader->list;
    const LsGraphBlock *block = &list->blocks[reader->block];
    guint64 extent = ls_block_list_extent(list, reader->block), end = block->address + extent;
    guint64 limit = MIN(part.end, end);
    if (part.start + sizeof *words > limit) {
        if (part.start == block->address && block->size)
            ls_clues_note(reader->scan->clues, reader->copies, reader->block, words, block->size, FALSE,
                          FALSE);
        return;
    }
    gsize count = (limit - part.start) / sizeof *words;
    gboolean has_vtable = part.start == block->address && is_table_pointer(reader, words[0]);
    guint idioms = part.start != block->address
                       ? reader->idioms[reader->block]
                       : (block->flags & LS_BLOCK_WALKED ? ls_idioms_of_rounded(words, count, extent)
                                                         : ls_idioms_of_cookie(words, count, block->size) |
                                                               ls_idioms_of_length(words, count, extent)) |
                             (has_vtable || ls_is_exception(words, count) ? LS_IDIOM_OBJECT : 0);
    if (limit == end)
        idioms |= ls_may_be_control_bytes(words[count - 1]) * LS_IDIOM_HASH_TABLE;
    reader->idioms[reader->block] = idioms;

    if (G_UNLIKELY(part.start == block->address && count >= 2 && ls_may_be_immortal(words[0])))
        g_array_append_vals(reader->immortals, &(LsImmortal){block->address, words[1]}, 1);

    if (G_UNLIKELY(may_be_narrow_table(reader, block)))
        sift_halves(reader, words, count, (part.start - block->address) / sizeof *words);
    else
        sift_words(reader, words, count, (part.start - block->address) / sizeof *words);
    if (part.start == block->address && block->size)
        ls_clues_note(reader->scan->clues, reader->copies, reader->block, words,
                      MIN(block->size, limit - part.start), has_vtable,
                      reader->scan->graph->first_edge[reader->block] > 0);
    if (G_UNLIKELY(reader->next_unaligned->source < limit))
        keep_unaligned(reader, (LsRange){block->address, end}, limit);
    if (G_UNLIKELY(idioms & LS_IDIOM_OBJECT || block->flags & LS_BLOCK_HAS_OFFSETS))
        scan_rarer_kinds(reader, block, part.start, words, count);
    reader->bytes_scanned += count * sizeof *words;
}

/* From its first whole word to the end of its last word. */
static inline LsRange words_of(const LsBlockList *list, guint32 block)
{
    guint64 address = list->blocks[block].address;
    return (LsRange){(address + 7) & ~7UL, (address + ls_block_list_extent(list, block) + 7) & ~7UL};
}

static void fill_window(Reader *reader, guint64 start, guint64 end)
{
    reader->bytes_unreadable += ls_image_read_contents(reader->image, reader->scan->areas->mappings, start,
                                                       reader->window, end - start);
    ls_find_unaligned(reader->list, start, reader->window, (end - start) / sizeof(guint64),
                      reader->unaligned);
    g_array_append_vals(reader->unaligned, &(LsUnalignedWord){G_MAXUINT64}, 1);
    reader->next_unaligned = (const LsUnalignedWord *)reader->unaligned->data;
}

static void read_touched_pages(Reader *reader, LsRange words)
{
    LsPageWalk pages = {reader->image, words, LS_PAGES_TOUCHED};
    while (ls_page_walk_next(&pages)) {
        for (guint64 at = pages.run.start, end = pages.run.end; at < end; at += LS_WINDOW_BYTES) {
            fill_window(reader, at, MIN(at + LS_WINDOW_ROOM, end));
            scan_words(reader, (LsRange){at, MIN(at + LS_WINDOW_BYTES, end)}, reader->window);
        }
    }
    reader->lacks_pages |= pages.has_failed;
}

static gboolean may_have_untouched_pages(LsRange range)
{
    return range.end - range.start >= 4 * LS_PAGE_SIZE;
}

/* Reads the present block together with its close neighbours, and moves past them. */
static void read_neighbours(Reader *reader, LsRange run)
{
    guint32 end_block = reader->block + 1;
    for (; end_block < reader->found.end_block; end_block++) {
        LsRange next = words_of(reader->list, end_block);
        /* A gap of less than a page cannot hide an unmapped one. */
        if (next.start - run.end >= LS_PAGE_SIZE || next.end - run.start > LS_WINDOW_BYTES ||
            may_have_untouched_pages(next))
            break;
        run.end = next.end;
    }
    fill_window(reader, run.start, run.end);
    for (; reader->block < end_block; reader->block++) {
        LsRange words = words_of(reader->list, reader->block);
        scan_words(reader, words, reader->window + (words.start - run.start) / sizeof(guint64));
    }
}

static gpointer read_share(gpointer data)
{
    Reader *reader = data;
    const LsBlockWords *share = &reader->found;
    g_autofree guint64 *window = reader->window = g_malloc(LS_WINDOW_ROOM);
    g_autoptr(GArray) unaligned = reader->unaligned = g_array_new(FALSE, FALSE, sizeof(LsUnalignedWord));
    for (reader->block = share->first_block; reader->block < share->end_block;) {
        LsRange words = words_of(reader->list, reader->block);
        if (may_have_untouched_pages(words)) {
            read_touched_pages(reader, words);
            reader->block++;
        } else {
            read_neighbours(reader, words);
        }
        if (reader->progress)
            g_atomic_int_set(reader->progress, (int)(1000.0 * reader->block / share->end_block));
    }
    return NULL;
}

static void list_constant_data(const LsAreas *areas, ConstantData *data)
{
    for (guint i = 0; i < areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(areas->mappings, LsMapping, i);
        if (mapping->readable && !mapping->writable && ls_ranges_find(areas->modules, mapping->range.start)) {
            g_array_append_val(data->ranges, mapping->range);
            ls_granules_add(data->granules, mapping->range);
        }
    }
}

gboolean ls_scan_read_blocks(LsScan *scan, const LsImage *image, gint *progress)
{
    LsScanNotes *notes = scan->notes;
    guint64 n_blocks = scan->graph->n_blocks;
    g_autofree ConstantData *constant_data = g_new0(ConstantData, 1);
    g_autoptr(GArray) ranges = constant_data->ranges = g_array_new(FALSE, FALSE, sizeof(LsRange));
    list_constant_data(scan->areas, constant_data);
    notes->idioms = ls_large_array_new(n_blocks, 1);
    scan->clues = ls_clues_new(scan->graph->list, scan->areas);
    Reader readers[LS_MAX_READERS];
    guint most = n_blocks < 2UL * BLOCKS_PER_READER ? 1 : MIN(g_get_num_processors(), LS_MAX_READERS);
    guint count = notes->n_shares = CLAMP(n_blocks / BLOCKS_PER_READER, 1, most);
    for (guint i = 0; i < count; i++) {
        LsBlockWords share = {n_blocks * i / count, n_blocks * (i + 1) / count,
                              g_ptr_array_new_with_free_func(g_free),
                              .entry_points = g_array_new(FALSE, FALSE, sizeof(guint64))};
        readers[i] = (Reader){scan,
                              scan->graph->list,
                              notes->idioms,
                              image,
                              constant_data,
                              share,
                              .immortals = g_array_new(FALSE, FALSE, sizeof(LsImmortal)),
                              .copies = ls_clues_add_reader(scan->clues),
                              .has_narrow_tables =
                                  scan->clues->glib.end && scan->graph->blocks[0].address <= G_MAXUINT32,
                              .progress = i ? NULL : progress};
    }
    ls_scan_work_on_shares(notes, read_share, readers, sizeof *readers);
    gboolean lacks_pages = FALSE;
    for (guint i = 0; i < count; i++) {
        notes->shares[i] = readers[i].found;
        scan->bytes_scanned += readers[i].bytes_scanned;
        scan->bytes_unreadable += readers[i].bytes_unreadable;
        lacks_pages |= readers[i].lacks_pages;
        ls_scan_hold_immortals(scan, image, readers[i].immortals);
        g_array_unref(readers[i].immortals);
    }
    return !lacks_pages;
}
