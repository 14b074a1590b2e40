/* Reads the roots: registers, and all memory that the program has written and that is not known to be dead,
 * the allocator's, the helper's or a block. What is in doubt is a root, since that can only hide a leak. */
#include "process/glibc-threads.h"
#include "scan/scan-private.h"
#include "scan/unaligned.h"

enum { MOST_PAGED_OUT = 64 << 20 }; /* bytes. A database may map far more than a pause can take. */

enum { MOST_LOADERS_TABLES = 32 }; /* each is as large as all before it */

typedef struct {
    LsScan *scan;
    const LsHints *hints;
    const LsImage *image;
    guint64 *window;
    GArray *unaligned;        /* LsUnalignedWord, in the window */
    LsPageChoice pages;       /* of the current mapping */
    LsStackCopy *copy;        /* if the current root is a thread's stack */
    guint64 paged_out_budget; /* bytes */
    gboolean lacks_pages;
} Roots;

static void begin_root(Roots *roots, LsHolderKind kind, int tid, LsRange range)
{
    g_array_append_vals(roots->scan->graph->roots, &(LsRoot){kind, tid, range.start, range.end}, 1);
    roots->copy =
        kind == LS_HOLDER_STACK ? g_hash_table_lookup(roots->scan->stack_copies, GINT_TO_POINTER(tid)) : NULL;
}

static void keep_word(const Roots *roots, guint64 source, LsKeptWord word)
{
    LsGraph *graph = roots->scan->graph;
    g_array_append_vals(graph->root_edges, &(LsRootEdge){source, graph->roots->len - 1}, 1);
    g_array_append_val(roots->scan->notes->root_words, word);
}

static void scan_unaligned(const Roots *roots, guint64 address, const guint64 *words, gsize count)
{
    ls_find_unaligned(roots->scan->graph->list, address, words, count, roots->unaligned);
    for (guint i = 0; i < roots->unaligned->len; i++) {
        LsUnalignedWord word = g_array_index(roots->unaligned, LsUnalignedWord, i);
        keep_word(roots, word.source, (LsKeptWord){word.address, .kind = LS_WORD_UNALIGNED});
    }
}

/* Inside malloc and free, a thread may have a block only by its header. The helper would know of such a call.
 */
static void scan_for_headers(const Roots *roots, guint64 address, const guint64 *words, gsize count)
{
    const LsGraph *graph = roots->scan->graph;
    LsHolderKind kind = g_array_index(graph->roots, LsRoot, graph->roots->len - 1).kind;
    for (gsize i = 0; (kind == LS_HOLDER_STACK || kind == LS_HOLDER_REGISTER) && i < count; i++) {
        guint64 start = words[i] + LS_CHUNK_HEADER;
        if (start % LS_CHUNK_HEADER == 0 && ls_block_list_may_cover(graph->list, start))
            keep_word(roots, address + i * sizeof *words, (LsKeptWord){start, .kind = LS_WORD_TAGGED});
    }
}

/* The loader aligns its tables of plugins within their blocks. Each begins with a pointer to the one before,
 * and the start of its own block. The helper would know that the loader made them. */
static void scan_for_loaders_tables(const Roots *roots, guint64 address, const guint64 *words, gsize count)
{
    const LsGraph *graph = roots->scan->graph;
    const LsMappedModule *loader =
        ls_ranges_find(roots->scan->areas->modules, roots->hints->layout.loader.start);
    for (gsize i = 0; loader && ls_range_contains(loader->range, address) && i < count; i++) {
        guint64 table[2] = {words[i]};
        for (guint n = 0; n < MOST_LOADERS_TABLES && ls_block_list_may_cover(graph->list, table[0]); n++) {
            guint32 block = ls_graph_find_block(graph, table[0]);
            ls_image_read(roots->image, table[0], table, sizeof table);
            if (block == LS_NO_BLOCK || table[1] != graph->blocks[block].address)
                break;
            keep_word(roots, address + i * sizeof *words, (LsKeptWord){table[1]});
        }
    }
}

static void scan_words(Roots *roots, guint64 address, const guint64 *words, gsize count)
{
    const LsSieve sieve = ls_block_list_sieve(roots->scan->graph->list);
    for (gsize i = 0; i < count; i++) {
        LsKeptWord kept;
        if (ls_sift_word(sieve, words[i], 0, &kept))
            keep_word(roots, address + i * sizeof *words, kept);
    }
    if (roots->hints->walked_heaps) {
        scan_for_headers(roots, address, words, count);
        scan_for_loaders_tables(roots, address, words, count);
    }
    roots->scan->bytes_scanned += count * sizeof *words;
}

static void read_range(Roots *roots, LsRange range)
{
    guint64 end = range.end & ~7UL;
    for (guint64 at = (range.start + 7) & ~7UL; at < end; at += LS_WINDOW_BYTES) {
        gsize size = MIN(LS_WINDOW_BYTES, end - at), room = MIN(LS_WINDOW_ROOM, end - at);
        roots->scan->bytes_unreadable +=
            ls_image_read_contents(roots->image, roots->scan->areas->mappings, at, roots->window, room);
        scan_words(roots, at, roots->window, size / sizeof(guint64));
        scan_unaligned(roots, at, roots->window, room / sizeof(guint64));
        if (roots->copy)
            ls_stack_copy_add(roots->copy, at, roots->window, size);
    }
}

/* Blocks may lie anywhere: in mappings of their own, in a pool, or in the heap of an unknown allocator. */
static void foreach_gap(Roots *roots, LsRange range, guint64 least_block, void (*visit)(Roots *, LsRange))
{
    const LsGraph *graph = roots->scan->graph;
    for (guint32 i = ls_block_list_find_from(graph->list, range.start);
         i < graph->n_blocks && graph->blocks[i].address < range.end; i++) {
        if (graph->blocks[i].size < least_block)
            continue;
        if (range.start < graph->blocks[i].address)
            visit(roots, (LsRange){range.start, graph->blocks[i].address});
        range.start = graph->blocks[i].address + ls_block_list_extent(graph->list, i);
    }
    if (range.start < range.end)
        visit(roots, range);
}

static void read_written_pages(Roots *roots, LsRange range)
{
    LsPageWalk pages = {roots->image, range, roots->pages};
    while (ls_page_walk_next(&pages))
        foreach_gap(roots, pages.run, 0, read_range);
    roots->lacks_pages |= pages.has_failed;
}

static void read_area(Roots *roots, const LsValuedRange *area)
{
    static const LsHolderKind holders[] = {
        [LS_AREA_MAPPING] = LS_HOLDER_MAPPING, [LS_AREA_FILE] = LS_HOLDER_MAPPING,
        [LS_AREA_MODULE] = LS_HOLDER_GLOBAL,   [LS_AREA_HEAP] = LS_HOLDER_MAPPING,
        [LS_AREA_STACK] = LS_HOLDER_STACK,     [LS_AREA_THREAD_LOCAL] = LS_HOLDER_THREAD_LOCAL,
    };
    LsAreaKind kind = ls_area_kind(area);
    /* A forked child's inherited blocks are in no table, but may hold its own. */
    if (kind == LS_AREA_HELPER || kind == LS_AREA_DEAD_STACK ||
        (kind == LS_AREA_HEAP && !roots->hints->forked))
        return;
    LsRange range = {area->start, area->end};
    begin_root(roots, holders[kind], ls_area_tid(area), range);
    foreach_gap(roots, range, LS_LARGE_BLOCK, read_written_pages);
}

static void scan_bytes(guint64 address, gconstpointer bytes, gsize size, gpointer roots)
{
    scan_words(roots, address, bytes, size / sizeof(guint64));
    scan_unaligned(roots, address, bytes, size / sizeof(guint64));
}

/* A page of shared memory keeps its contents when the kernel takes it out of the process, but then looks
 * untouched. */
static void read_paged_out(Roots *roots, const LsMapping *mapping)
{
    const LsBlockList *list = roots->scan->graph->list;
    LsAreaKind kind = ls_area_kind(ls_range_map_find(roots->scan->areas->kinds, mapping->range.start));
    if ((kind != LS_AREA_MAPPING && kind != LS_AREA_FILE) || ls_block_list_overlaps(list, mapping->range))
        return;
    begin_root(roots, LS_HOLDER_MAPPING, 0, mapping->range);
    ls_image_read_paged_out(roots->image, mapping, &roots->paged_out_budget, scan_bytes, roots);
}

static void read_mappings(Roots *roots)
{
    const LsAreas *areas = roots->scan->areas;
    /* Pages still shared with the parent are older than any block of the child's. The helper learns of fork,
     * but not of _Fork or a bare clone. */
    gboolean only_since_fork =
        roots->hints->forked && !roots->hints->has_forked && !ls_image_may_have_children(roots->image);
    for (guint i = 0; i < areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(areas->mappings, LsMapping, i);
        if (mapping->is_device || !(mapping->shared ? mapping->writable : mapping->written_bytes > 0))
            continue;
        roots->pages = mapping->shared   ? LS_PAGES_TOUCHED
                       : only_since_fork ? LS_PAGES_WRITTEN_UNSHARED
                                         : LS_PAGES_WRITTEN;
        for (LsRangeWalk area = {areas->kinds, mapping->range}; ls_range_walk_next(&area);)
            read_area(roots, &area.part);
        if (mapping->shared)
            read_paged_out(roots, mapping);
    }
}

static LsRange main_stack(const Roots *roots)
{
    const LsMapping *mapping = ls_ranges_find(roots->scan->areas->mappings, roots->hints->layout.stack_end);
    return mapping ? mapping->range : (LsRange){0};
}

/* An allocator's part is no root, like its other records. */
static void classify_thread_local(Roots *roots, const LsStoppedThread *thread, LsRange all)
{
    const LsThreadLayout *layout = &roots->hints->layout.threads;
    guint64 start = thread->thread_pointer + layout->allocator_tls_offset;
    LsRange allocators = {start, start + layout->allocator_tls_size};
    ls_areas_set(roots->scan->areas, all, LS_AREA_THREAD_LOCAL, thread->tid);
    if (layout->allocator_tls_size && ls_range_contains(all, allocators.start) && allocators.end <= all.end)
        ls_areas_set(roots->scan->areas, allocators, LS_AREA_DEAD_STACK, 0);
}

/* Returns whether it is the thread that has the main stack. */
static gboolean classify_thread(Roots *roots, const LsStoppedThread *thread)
{
    LsAreas *areas = roots->scan->areas;
    LsThreadMemory own = {0};
    gboolean is_known =
        ls_glibc_read_thread(roots->image, &roots->hints->layout.threads, thread->thread_pointer, &own);
    gboolean is_main = own.stack.end == 0 && thread->tid == roots->image->pid;
    LsRange stack = is_main ? main_stack(roots) : own.stack;

    /* A handler of the program's may be running on the signal stack that the helper gave it. */
    const LsValuedRange *here = ls_range_map_find(areas->kinds, thread->sp);
    for (guint i = 0; here && ls_area_kind(here) == LS_AREA_HELPER && i < roots->hints->helper_ranges->len;
         i++) {
        LsRange workspace = g_array_index(roots->hints->helper_ranges, LsRange, i);
        if (ls_range_contains(workspace, thread->sp)) {
            ls_areas_set(areas, (LsRange){thread->live_bottom, workspace.start + LS_SIGNAL_STACK_SIZE},
                         LS_AREA_STACK, thread->tid);
            break;
        }
    }
    ls_areas_set(areas, stack, LS_AREA_STACK, thread->tid);
    /* On a side stack, the thread's own is suspended at an unknown depth, and all of it counts. */
    if (ls_range_contains(stack, thread->sp) &&
        !g_hash_table_contains(roots->hints->nesting, GSIZE_TO_POINTER(thread->thread_pointer)))
        ls_areas_set(areas, (LsRange){stack.start, thread->live_bottom}, LS_AREA_DEAD_STACK, 0);
    if (is_known)
        classify_thread_local(roots, thread, own.thread_local);
    return is_main;
}

static void read_registers(Roots *roots, const LsStoppedThread *thread, const LsAsker *asker)
{
    begin_root(roots, LS_HOLDER_REGISTER, thread->tid, (LsRange){0});
    if (asker)
        read_range(roots, (LsRange){asker->state.registers.start,
                                    MIN(asker->state.registers.end,
                                        asker->state.registers.start + LS_WINDOW_BYTES)});
    else
        scan_words(roots, 0, thread->words, MIN(thread->n_words, LS_MAX_REGISTER_WORDS));
    /* A block that serves as the stack is held by its being in use. */
    guint32 block = ls_graph_find_block(roots->scan->graph, thread->sp);
    if (block != LS_NO_BLOCK)
        scan_words(roots, 0, &roots->scan->graph->blocks[block].address, 1);
}

static void read_threads(Roots *roots)
{
    const LsAsker *asker = &roots->hints->asker;
    gboolean main_lives = FALSE;
    for (guint i = 0; i < roots->image->threads->len; i++) {
        LsStoppedThread thread = g_array_index(roots->image->threads, LsStoppedThread, i);
        gboolean asks = asker->thread_pointer && asker->thread_pointer == thread.thread_pointer;
        if (asks) {
            thread.sp = thread.live_bottom = asker->state.stack_pointer;
            thread.pc = asker->state.pc;
            thread.frame_pointer = asker->state.frame_pointer;
            thread.link_register = asker->state.link_register;
            roots->scan->notes->exiting_tid = asker->exits ? thread.tid : 0;
        }
        LsFrameRegisters registers = ls_frame_of_thread(&thread);
        g_hash_table_insert(roots->scan->stack_copies, GINT_TO_POINTER(thread.tid),
                            ls_stack_copy_new(&registers, NULL));
        main_lives |= classify_thread(roots, &thread) || ls_range_contains(main_stack(roots), thread.sp);
        read_registers(roots, &thread, asks ? asker : NULL);
    }
    if (!main_lives && main_stack(roots).end)
        ls_areas_set(roots->scan->areas, (LsRange){main_stack(roots).start, roots->hints->layout.stack_end},
                     LS_AREA_DEAD_STACK, 0);
}

static void read_kernel_pointers(Roots *roots, const GArray *pointers)
{
    begin_root(roots, LS_HOLDER_MAPPING, 0, (LsRange){0});
    scan_words(roots, 0, (const guint64 *)pointers->data, pointers->len);
}

static void read_declared_roots(Roots *roots)
{
    for (guint i = 0; i < roots->scan->areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(roots->scan->areas->mappings, LsMapping, i);
        LsRangeWalk declared = {roots->hints->declared_roots, mapping->range};
        while (!mapping->is_device && ls_range_walk_next(&declared)) {
            LsPageWalk pages = {roots->image, {declared.part.start, declared.part.end}, LS_PAGES_TOUCHED};
            begin_root(roots, LS_HOLDER_MAPPING, 0, pages.rest);
            while (ls_page_walk_next(&pages))
                read_range(roots, pages.run);
            roots->lacks_pages |= pages.has_failed;
        }
    }
}

/* Between its blocks, a pool's memory holds the pool's own records. */
static void read_pools(Roots *roots)
{
    roots->pages = LS_PAGES_TOUCHED;
    for (guint i = 0; i < roots->scan->graph->list->pools->len; i++) {
        LsRange pool = g_array_index(roots->scan->graph->list->pools, LsRange, i);
        begin_root(roots, LS_HOLDER_MAPPING, 0, pool);
        read_written_pages(roots, pool);
    }
}

gboolean ls_scan_read_roots(LsScan *scan, const LsImage *image, const GArray *kernel_pointers)
{
    g_autofree guint64 *window = g_malloc(LS_WINDOW_ROOM);
    g_autoptr(GArray) unaligned = g_array_new(FALSE, FALSE, sizeof(LsUnalignedWord));
    Roots roots = {scan, scan->hints, image, window, unaligned, .paged_out_budget = MOST_PAGED_OUT};
    read_threads(&roots);
    read_mappings(&roots);
    read_pools(&roots);
    read_declared_roots(&roots);
    read_kernel_pointers(&roots, kernel_pointers);
    return !roots.lacks_pages;
}
