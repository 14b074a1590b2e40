#include "scan/walked-python.h"

#include "scan/kept-words.h"
#include "scan/walked-python-objects.h"

#include <string.h>

enum { WORD = sizeof(guint64), POOL_BYTES = 16 << 10, SLOT_STEP = 16, LARGEST_SLOT = 512 };

/* Small objects lie in pools, outside malloc's heap. All slots of one have the same size. */
typedef struct {
    guint32 n_used, padding;
    guint64 first_free, next, previous;
    guint32 arena, size_class;
    guint32 fresh_offset, last_offset;
} PoolHeader;

typedef struct {
    guint64 address;
    guint slot_size, n_slots; /* that have been handed out; both 0 if it is no pool */
    guint8 is_free[POOL_BYTES / SLOT_STEP];
    union {
        PoolHeader header;
        guint64 words[POOL_BYTES / WORD + LS_PYTHON_HEAD_WORDS];
    };
} Pool;

/* The layout is private, so each slot must be accounted for. That fails too while one is taken or freed. */
static void read_pool(Pool *pool, const LsImage *image, guint64 address)
{
    const PoolHeader *header = &pool->header;
    pool->address = address;
    pool->slot_size = pool->n_slots = 0;
    ls_image_read(image, address, pool->words, sizeof *header);
    guint64 size = (header->size_class + 1UL) * SLOT_STEP, carved = header->fresh_offset - sizeof *header;
    if (size > LARGEST_SLOT || header->last_offset != POOL_BYTES - size ||
        carved > POOL_BYTES - sizeof *header || carved % size ||
        ls_image_read(image, address, pool->words, POOL_BYTES))
        return;
    memset(pool->is_free, FALSE, sizeof pool->is_free);
    guint64 n_free = 0;
    for (guint64 slot = header->first_free; slot; slot = pool->words[(slot - address) / WORD], n_free++) {
        guint64 offset = slot - address - sizeof *header;
        if (offset >= carved || offset % size || pool->is_free[offset / size])
            return;
        pool->is_free[offset / size] = TRUE;
    }
    if (header->n_used + n_free == carved / size) {
        pool->slot_size = size;
        pool->n_slots = carved / size;
    }
}

static gboolean is_unused_in_pool(const LsPython *python, Pool *pool, guint64 address)
{
    if (address - pool->address >= POOL_BYTES)
        read_pool(pool, python->image, address & -(guint64)POOL_BYTES);
    if (!pool->slot_size || address - pool->address < sizeof pool->header)
        return FALSE;
    guint offset = (address - pool->address - sizeof pool->header) % pool->slot_size;
    guint slot = (address - pool->address - sizeof pool->header) / pool->slot_size;
    if (slot >= pool->n_slots || pool->is_free[slot])
        return TRUE;
    LsPythonExtent object =
        ls_python_measure(python, &pool->words[(address - offset - pool->address) / WORD]);
    return object.size && pool->slot_size - object.size < SLOT_STEP &&
           (offset + WORD > object.size || (object.padding_field && offset == object.padding_field * WORD));
}

static void drop_from_roots(const LsScan *scan, const LsPython *python, const GArray *unused)
{
    g_autofree Pool *pool = g_new0(Pool, 1);
    for (guint i = 0; i < scan->graph->root_edges->len; i++) {
        const LsRootEdge *edge = &g_array_index(scan->graph->root_edges, LsRootEdge, i);
        if (g_array_index(scan->graph->roots, LsRoot, edge->root).kind == LS_HOLDER_MAPPING &&
            (ls_ranges_find(unused, edge->source) || is_unused_in_pool(python, pool, edge->source)))
            ls_kept_word_drop(&g_array_index(scan->notes->root_words, LsKeptWord, i));
    }
}

static void drop_from_free_lists(const LsKeptWords *words, const GArray *unused)
{
    const LsGraph *graph = words->scan->graph;
    for (guint i = 0; i < unused->len; i++) {
        LsRange range = g_array_index(unused, LsRange, i);
        guint32 block = ls_graph_find_block(graph, range.start);
        if (block != LS_NO_BLOCK &&
            range.start - graph->blocks[block].address <= LS_PYTHON_GC_HEADER + 4UL * WORD &&
            ls_block_may_have_size(&graph->blocks[block], range.end - graph->blocks[block].address))
            ls_kept_words_drop_fields(words, block, (range.start - graph->blocks[block].address) / WORD,
                                      G_MAXUINT64);
    }
}

static gboolean has_known_type(const LsScan *scan, const LsPython *python, guint32 block)
{
    guint16 clue = scan->clues->of_blocks[block];
    return clue >= LS_CLUE_FIRST_HEAD &&
           ls_python_find_type(python, scan->clues->heads[clue - LS_CLUE_FIRST_HEAD].class);
}

static void drop_from_objects(const LsKeptWords *words, const LsPython *python)
{
    const LsGraph *graph = words->scan->graph;
    g_autofree guint64 *window = g_malloc(LS_PAGE_SIZE + LS_PYTHON_HEAD_WORDS * sizeof *window);
    LsRange heads = {0}; /* the addresses at which the window has one */
    for (guint32 i = 0; i < graph->n_blocks; i++) {
        const LsGraphBlock *block = &graph->blocks[i];
        if (!graph->first_edge[i] || !(block->flags & LS_BLOCK_WALKED) ||
            !has_known_type(words->scan, python, i))
            continue;
        if (!ls_range_contains(heads, block->address)) {
            gsize size = LS_PAGE_SIZE - block->address % LS_PAGE_SIZE;
            heads = (LsRange){block->address, block->address + size};
            ls_image_read(python->image, block->address, window,
                          size + LS_PYTHON_HEAD_WORDS * sizeof *window);
        }
        LsPythonExtent object = ls_python_measure(python, window + (block->address - heads.start) / WORD);
        if (!object.size || !ls_block_may_have_size(block, object.size))
            continue;
        ls_kept_words_drop_fields(words, i, object.size / WORD, G_MAXUINT64);
        if (object.padding_field)
            ls_kept_words_drop_fields(words, i, object.padding_field, object.padding_field + 1);
    }
}

void ls_python_drop_leftovers(LsScan *scan, const LsImage *image)
{
    LsPython python;
    if (!scan->clues || !scan->clues->has_python || !ls_python_open(&python, image, scan->areas))
        return;
    g_autoptr(GArray) unused = ls_python_list_unused(&python);
    g_autoptr(LsKeptWords) words = ls_kept_words_new(scan);
    drop_from_roots(scan, &python, unused);
    drop_from_free_lists(words, unused);
    drop_from_objects(words, &python);
}
