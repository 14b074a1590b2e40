/* Finds the block that each kept word points into. The program is running again by now. */
#include "base/large-array.h"
#include "process/glibc-heap.h"
#include "scan/heap-areas.h"
#include "scan/idioms.h"
#include "scan/list-links.h"

enum { BATCH = 64, WIDEST_GAP = 1 << 20, TAG_BITS = 3 };

/* Blocks that lie close together, with a table from address to block that is as fine as they are dense. */
typedef struct {
    LsRange range;
    guint shift;
    const guint32
        *first_in_cell; /* the first block that starts in each cell or after it, and one entry more */
} Cluster;

typedef struct {
    const LsScan *scan;
    GArray *clusters;
    guint32 *cells;
    GArray *entry_points;
} Finder;

static guint32 *add_cluster(Finder *finder, guint32 first, guint32 end, guint32 *cells)
{
    const LsGraphBlock *blocks = finder->scan->graph->blocks;
    Cluster cluster = {{blocks[first].address,
                        blocks[end - 1].address +
                            MAX(ls_block_list_extent(finder->scan->graph->list, end - 1) + 1, 1 << TAG_BITS)},
                       .first_in_cell = cells};
    guint64 last_offset = cluster.range.end - 1 - cluster.range.start;
    while (last_offset >> cluster.shift > (end - first) / 2)
        cluster.shift++;
    guint32 block = first;
    for (guint64 cell = 0; cell <= (last_offset >> cluster.shift) + 1; cell++) {
        while (block < end && (blocks[block].address - cluster.range.start) >> cluster.shift < cell)
            block++;
        *cells++ = block;
    }
    g_array_append_val(finder->clusters, cluster);
    return cells;
}

static void index_blocks(Finder *finder)
{
    const LsGraph *graph = finder->scan->graph;
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 i = 0; i <= graph->n_blocks; i++) {
        if (i == 0 || i == graph->n_blocks ||
            graph->blocks[i].address > graph->blocks[i - 1].address + graph->blocks[i - 1].size + WIDEST_GAP)
            g_array_append_val(starts, i);
    }
    guint32 *cells = finder->cells =
        ls_large_array_new(graph->n_blocks / 2 + 2UL * starts->len, sizeof *cells);
    for (guint i = 1; i < starts->len; i++)
        cells = add_cluster(finder, g_array_index(starts, guint32, i - 1), g_array_index(starts, guint32, i),
                            cells);
}

/* NULL if no block is near. `recent` is the cluster of the word before. */
static inline const guint32 *cell_of(const Finder *finder, guint64 address, const Cluster **recent)
{
    if (G_UNLIKELY(!ls_range_contains((*recent)->range, address))) {
        const Cluster *cluster = ls_ranges_find(finder->clusters, address);
        if (!cluster)
            return NULL;
        *recent = cluster;
    }
    return &(*recent)->first_in_cell[(address - (*recent)->range.start) >> (*recent)->shift];
}

static int compare_words(gconstpointer a, gconstpointer b)
{
    guint64 first = *(const guint64 *)a, second = *(const guint64 *)b;
    return (first > second) - (first < second);
}

static gboolean is_hash_tables_middle(const LsGraphBlock *block, guint64 offset)
{
    for (guint64 buckets = 4, size; (size = offset + buckets + LS_HASH_GROUP) <= block->size; buckets *= 2) {
        if (ls_block_may_have_size(block, size) && ls_is_hash_tables_middle(offset, size))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_explained(const Finder *finder, guint32 target, guint64 address)
{
    const LsGraphBlock *block = &finder->scan->graph->blocks[target];
    guint idioms = finder->scan->notes->idioms[target];
    /* Its last word is the start of the next chunk, at which malloc leaves pointers in the blocks that it
     * reuses. */
    if (block->flags & LS_BLOCK_WALKED && address - block->address >= block->size - sizeof address)
        return FALSE;
    return idioms & ls_idiom_for_offset(address - block->address) ||
           (idioms & LS_IDIOM_HASH_TABLE && is_hash_tables_middle(block, address - block->address)) ||
           (block->flags & LS_BLOCK_HAS_HEADER && address % 8 == 0 &&
            address < block->address + block->size) ||
           (idioms & LS_IDIOM_OBJECT &&
            g_array_binary_search(finder->entry_points, &address, compare_words, NULL));
}

/* Pools, and allocators other than glibc's, put nothing between blocks. A pointer to where the next could
 * start is more likely one to a block that has been freed, or to the free space. */
static gboolean may_be_held_by_end(const Finder *finder, const LsGraphBlock *block)
{
    /* No program asks for all of a mapped chunk. Its end is the start of the next mapping. */
    if (block->flags & LS_BLOCK_WALKED)
        return (block->address + block->size) % LS_PAGE_SIZE != 0;
    return block->call != LS_CALL_POOL &&
           ((block->size % 16 && block->size != 8) ||
            ls_block_is_glibcs(finder->scan->areas, finder->scan->hints, block));
}

/* LS_NO_BLOCK if it points into none. */
static inline LsEdge edge_to(const Finder *finder, const guint32 *cell, LsKeptWord word)
{
    const LsGraphBlock *blocks = finder->scan->graph->blocks;
    guint64 address = word.address;
    guint32 low = cell[0], high = cell[1];
    while (low < high) {
        guint32 middle = low + (high - low) / 2;
        if (blocks[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    guint32 target = low - 1;
    guint64 offset = address - blocks[target].address;
    if (G_UNLIKELY(word.kind == LS_WORD_DISTANCE))
        return offset == 0 && blocks[target].flags & LS_BLOCK_HAS_OFFSETS ? target : LS_NO_BLOCK;
    /* Other data passes for a disguised pointer more easily, so one counts only if it names the start. */
    if (G_UNLIKELY(word.kind != LS_WORD_PLAIN))
        return offset >> (word.kind == LS_WORD_TAGGED ? TAG_BITS : 0) == 0 ? target | LS_EDGE_INTERIOR
                                                                           : LS_NO_BLOCK;
    if (G_LIKELY(offset >> TAG_BITS == 0))
        return target;
    /* A payload may be empty, so a pointer to it can be the block's end. */
    guint64 extent = ls_block_list_extent(finder->scan->graph->list, target);
    if (offset <= extent && is_explained(finder, target, address))
        return target;
    return offset < extent || (offset == extent && may_be_held_by_end(finder, &blocks[target]))
               ? target | LS_EDGE_INTERIOR
               : LS_NO_BLOCK;
}

/* Each look-up misses the cache twice, so a batch takes each step together. */
static void find_edges(const Finder *finder, const LsKeptWord *words, gsize count, LsEdge *edges)
{
    const Cluster *recent = &g_array_index(finder->clusters, Cluster, 0);
    for (gsize first = 0; first < count; first += BATCH) {
        const guint32 *cells[BATCH];
        gsize size = MIN(BATCH, count - first);
        for (gsize i = 0; i < size; i++)
            __builtin_prefetch(cells[i] = cell_of(finder, words[first + i].address, &recent));
        for (gsize i = 0; i < size; i++) {
            if (cells[i]) {
                __builtin_prefetch(&finder->scan->graph->blocks[cells[i][0]]);
                __builtin_prefetch(&finder->scan->graph->blocks[cells[i][1] - 1]);
            }
        }
        for (gsize i = 0; i < size; i++)
            edges[first + i] = cells[i] ? edge_to(finder, cells[i], words[first + i]) : LS_NO_BLOCK;
    }
}

typedef struct {
    const Finder *finder;
    LsBlockWords *share;
    LsEdge *edges;
    LsListLinks *links;
} Task;

static gpointer link_share(gpointer data)
{
    const Task *task = data;
    const LsGraph *graph = task->finder->scan->graph;
    for (guint i = 0; i < task->share->chunks->len; i++) {
        gsize done = (gsize)i * LS_CHUNK_WORDS;
        g_autofree LsKeptWord *words = g_steal_pointer(&task->share->chunks->pdata[i]);
        gsize count = MIN(LS_CHUNK_WORDS, task->share->n_words - done);
        find_edges(task->finder, words, count, task->edges + done);
        ls_list_links_learn(task->links, words, task->edges + done, count);
        guint16 *fields = graph->edge_fields + (task->edges + done - graph->edges);
        for (gsize j = 0; j < count; j++)
            fields[j] = words[j].kind == LS_WORD_PLAIN && words[j].field < LS_FARTHEST_FIELD ? words[j].field
                                                                                             : LS_NO_FIELD;
    }
    return NULL;
}

/* Drops the words that led nowhere, and turns each block's count into the position of its first edge. */
static void close_gaps(LsGraph *graph)
{
    guint32 read = 0, written = 0;
    for (guint32 block = 0; block < graph->n_blocks; block++) {
        guint32 end = read + graph->first_edge[block];
        graph->first_edge[block] = written;
        for (; read < end; read++) {
            graph->edges[written] = graph->edges[read];
            graph->edge_fields[written] = graph->edge_fields[read];
            written += graph->edges[read] != LS_NO_BLOCK;
        }
    }
    graph->first_edge[graph->n_blocks] = written;
}

static int compare_sources(gconstpointer first, gconstpointer second)
{
    const LsAddedEdge *a = first, *b = second;
    return (a->source > b->source) - (a->source < b->source);
}

/* From the back, into the room that the dropped words have left. */
static void add_edges(LsGraph *graph, GArray *added)
{
    g_array_sort(added, compare_sources);
    guint32 left = added->len;
    for (guint32 block = graph->n_blocks; left; block--) {
        guint32 start = graph->first_edge[block - 1], end = graph->first_edge[block];
        graph->first_edge[block] = end + left;
        for (; left && g_array_index(added, LsAddedEdge, left - 1).source == block - 1; left--) {
            graph->edges[end + left - 1] = g_array_index(added, LsAddedEdge, left - 1).target;
            graph->edge_fields[end + left - 1] = LS_NO_FIELD;
        }
        memmove(graph->edge_fields + start + left, graph->edge_fields + start,
                (end - start) * sizeof(guint16));
        memmove(graph->edges + start + left, graph->edges + start, (end - start) * sizeof(LsEdge));
    }
}

static LsListLinks *link_blocks(const Finder *finder)
{
    LsScanNotes *notes = finder->scan->notes;
    LsGraph *graph = finder->scan->graph;
    Task tasks[LS_MAX_READERS];
    gsize n_words = 0;
    for (guint i = 0; i < notes->n_shares; i++)
        n_words += notes->shares[i].n_words;
    graph->edges = ls_large_array_new(n_words, sizeof(LsEdge));
    graph->edge_fields = ls_large_array_new(n_words, sizeof(guint16));
    for (guint i = notes->n_shares; i-- > 0;) {
        n_words -= notes->shares[i].n_words;
        tasks[i] = (Task){finder, &notes->shares[i], graph->edges + n_words, ls_list_links_new(graph)};
    }
    ls_scan_work_on_shares(notes, link_share, tasks, sizeof *tasks);
    LsListLinks *links = ls_list_links_new(graph);
    for (guint i = 0; i < notes->n_shares; i++)
        ls_list_links_merge(links, tasks[i].links);
    ls_list_links_settle(links);
    close_gaps(graph);
    add_edges(graph, notes->added_edges);
    return links;
}

static gboolean is_in_frame_or_register(const LsRoot *root)
{
    return root->kind == LS_HOLDER_STACK || root->kind == LS_HOLDER_REGISTER;
}

/* malloc points at the header of a chunk, which overlaps or follows the last bytes of the block before it,
 * and leaves such pointers in frames and registers. A loop over an array leaves one to the array's end there,
 * which a thread that exits will never use. */
static gboolean is_leftover(const LsScan *scan, const LsRootEdge *edge, guint64 offset, guint64 size)
{
    const LsRoot *root = &g_array_index(scan->graph->roots, LsRoot, edge->root);
    gboolean is_chunk = scan->areas->knows_chunks && ls_glibc_is_next_chunk(offset, size);
    if (offset == size && edge->edge & LS_EDGE_INTERIOR && is_in_frame_or_register(root))
        return is_chunk || (root->tid && root->tid == scan->notes->exiting_tid);
    return (is_chunk || edge->source == scan->areas->last_remainder) &&
           ls_range_contains(scan->hints->layout.libc, edge->source);
}

/* Whether the next word is the same pointer. On a stack that is common, and proves nothing. */
static gboolean has_twin(const LsGraph *graph, const LsKeptWord *words, guint index)
{
    const LsRootEdge *edge = &g_array_index(graph->root_edges, LsRootEdge, index);
    return !is_in_frame_or_register(&g_array_index(graph->roots, LsRoot, edge->root)) &&
           index + 1 < graph->root_edges->len && edge[1].source == edge->source + sizeof *words &&
           words[index + 1].address == words[index].address;
}

static void link_roots(const Finder *finder, const LsListLinks *links)
{
    const LsScanNotes *notes = finder->scan->notes;
    LsGraph *graph = finder->scan->graph;
    const LsKeptWord *words = (const LsKeptWord *)notes->root_words->data;
    g_autofree LsEdge *edges = g_new(LsEdge, notes->root_words->len);
    if (notes->root_words->len)
        find_edges(finder, words, notes->root_words->len, edges);
    guint kept = 0;
    for (guint i = 0; i < notes->root_words->len; i++) {
        LsRootEdge found = g_array_index(graph->root_edges, LsRootEdge, i);
        if ((found.edge = edges[i]) == LS_NO_BLOCK)
            continue;
        const LsGraphBlock *block = &graph->blocks[ls_edge_target(found.edge)];
        if (is_leftover(finder->scan, &found, words[i].address - block->address, block->size))
            continue;
        if (found.edge & LS_EDGE_INTERIOR &&
            ls_list_links_explain(links, block, words[i], has_twin(graph, words, i)))
            found.edge &= ~LS_EDGE_INTERIOR;
        g_array_index(graph->root_edges, LsRootEdge, kept++) = found;
    }
    g_array_set_size(graph->root_edges, kept);
}

void ls_scan_make_edges(LsScan *scan)
{
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    g_autoptr(GArray) entry_points = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint i = 0; i < scan->notes->n_shares; i++) {
        const GArray *found = scan->notes->shares[i].entry_points;
        g_array_append_vals(entry_points, found->data, found->len);
    }
    Finder finder = {scan, clusters, NULL, entry_points};
    index_blocks(&finder);
    g_autoptr(LsListLinks) links = link_blocks(&finder);
    link_roots(&finder, links);
    g_free(finder.cells);
}
