/* Reads the roots: registers, and all memory that the program has written and that is not known to be dead,
 * the allocator's, the helper's or a block. What is in doubt is a root, since that can only hide a leak. */
#include "process/glibc-layout.h"
#include "process/proc-files.h"
#include "scan/scan-private.h"

#include <string.h>

typedef struct {
    LsScan *scan;
    const LsTarget *target;
    const LsProcessMemory *memory;
    guint64 *window;
    LsPageChoice pages; /* of the mapping at hand */
    LsStackCopy *copy;  /* if the root at hand is a thread's stack */
} Roots;

static void begin_root(Roots *roots, LsHolderKind kind, int tid, LsRange range)
{
    g_array_append_vals(roots->scan->graph->roots, &(LsRoot){kind, tid, range.start, range.end}, 1);
    roots->copy =
        kind == LS_HOLDER_STACK ? g_hash_table_lookup(roots->scan->stack_copies, GINT_TO_POINTER(tid)) : NULL;
}

static void scan_words(Roots *roots, guint64 address, const guint64 *words, gsize count)
{
    LsGraph *graph = roots->scan->graph;
    for (gsize i = 0; i < count; i++) {
        if (ls_heap_filter_passes(&roots->scan->notes->filter, words[i])) {
            g_array_append_vals(graph->root_edges,
                                &(LsRootEdge){address + i * sizeof *words, graph->roots->len - 1}, 1);
            g_array_append_vals(roots->scan->notes->root_words, &words[i], 1);
        }
    }
    roots->scan->bytes_scanned += count * sizeof *words;
}

static void read_range(LsRange range, gpointer data)
{
    Roots *roots = data;
    guint64 end = range.end & ~7UL;
    for (guint64 at = (range.start + 7) & ~7UL; at < end; at += LS_WINDOW_BYTES) {
        gsize size = MIN(LS_WINDOW_BYTES, end - at);
        roots->scan->bytes_unreadable += ls_process_memory_read(roots->memory, at, roots->window, size);
        scan_words(roots, at, roots->window, size / sizeof(guint64));
        if (roots->copy)
            ls_stack_copy_add(roots->copy, at, roots->window, size);
    }
}

static guint32 first_block_ending_after(const LsScan *scan, guint64 address)
{
    guint32 low = 0, high = scan->graph->n_blocks;
    while (low < high) {
        guint32 middle = low + (high - low) / 2;
        if (scan->graph->blocks[middle].address + ls_scan_extent(scan, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Blocks may lie anywhere: in mappings of their own, in a pool, or in the heap of an unknown allocator. */
static void foreach_gap(Roots *roots, LsRange range, guint64 least_block, LsVisitPages visit)
{
    const LsGraph *graph = roots->scan->graph;
    for (guint32 i = first_block_ending_after(roots->scan, range.start);
         i < graph->n_blocks && graph->blocks[i].address < range.end; i++) {
        if (graph->blocks[i].size < least_block)
            continue;
        if (range.start < graph->blocks[i].address)
            visit((LsRange){range.start, graph->blocks[i].address}, roots);
        range.start = graph->blocks[i].address + ls_scan_extent(roots->scan, i);
    }
    if (range.start < range.end)
        visit(range, roots);
}

static void read_gaps(LsRange pages, gpointer data)
{
    foreach_gap(data, pages, 0, read_range);
}

static void read_written_pages(LsRange range, gpointer data)
{
    const Roots *roots = data;
    ls_process_memory_foreach_pages(roots->memory, range, roots->pages, read_gaps, data);
}

static void read_area(const LsValuedRange *area, gpointer data)
{
    static const LsHolderKind holders[] = {
        [LS_AREA_MAPPING] = LS_HOLDER_MAPPING, [LS_AREA_FILE] = LS_HOLDER_MAPPING,
        [LS_AREA_MODULE] = LS_HOLDER_GLOBAL,   [LS_AREA_HEAP] = LS_HOLDER_MAPPING,
        [LS_AREA_STACK] = LS_HOLDER_STACK,     [LS_AREA_THREAD_LOCAL] = LS_HOLDER_THREAD_LOCAL,
    };
    Roots *roots = data;
    LsAreaKind kind = ls_area_kind(area);
    /* A forked child's inherited blocks are in no table, but may hold its own. */
    if (kind == LS_AREA_HELPER || kind == LS_AREA_DEAD_STACK ||
        (kind == LS_AREA_HEAP && !roots->target->forked))
        return;
    LsRange range = {area->start, area->end};
    begin_root(roots, holders[kind], ls_area_tid(area), range);
    foreach_gap(roots, range, LS_LARGE_BLOCK, read_written_pages);
}

/* The helper learns of fork, but not of _Fork or a bare clone. */
static gboolean may_have_children(const Roots *roots)
{
    gboolean found = roots->target->has_forked;
    for (guint i = 0; !found && i < roots->scan->threads->len; i++) {
        g_autofree char *children = ls_read_proc_file(
            roots->target->pid, g_array_index(roots->scan->threads, LsStoppedThread, i).tid, "children");
        found = !children || children[0];
    }
    return found;
}

static void read_mappings(Roots *roots)
{
    const LsAreas *areas = roots->scan->areas;
    /* Pages still shared with the parent are older than any block of the child's. */
    gboolean only_since_fork = roots->target->forked && !may_have_children(roots);
    for (guint i = 0; i < areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(areas->mappings, LsMapping, i);
        if (mapping->is_device || !(mapping->shared ? mapping->writable : mapping->written_bytes > 0))
            continue;
        roots->pages = mapping->shared   ? LS_PAGES_TOUCHED
                       : only_since_fork ? LS_PAGES_WRITTEN_UNSHARED
                                         : LS_PAGES_WRITTEN;
        ls_range_map_foreach(areas->kinds, mapping->range.start, mapping->range.end, read_area, roots);
    }
}

static LsRange main_stack(const Roots *roots)
{
    const LsMapping *mapping = ls_ranges_find(roots->scan->areas->mappings, roots->target->layout.stack_end);
    return mapping ? mapping->range : (LsRange){0};
}

/* Returns whether it is the thread that has the main stack. */
static gboolean paint_thread(Roots *roots, const LsStoppedThread *thread)
{
    LsAreas *areas = roots->scan->areas;
    LsThreadMemory own = {0};
    gboolean is_known = ls_glibc_read_thread(roots->memory, &roots->target->layout, thread->descriptor, &own);
    gboolean is_main = own.stack.end == 0 && thread->tid == roots->target->pid;
    LsRange stack = is_main ? main_stack(roots) : own.stack;

    /* A handler of the program's may be running on the signal stack that the helper gave it. */
    const LsValuedRange *here = ls_range_map_find(areas->kinds, thread->sp);
    for (guint i = 0; here && ls_area_kind(here) == LS_AREA_HELPER && i < roots->target->helper_ranges->len;
         i++) {
        LsRange workspace = g_array_index(roots->target->helper_ranges, LsRange, i);
        if (ls_range_contains(workspace, thread->sp)) {
            ls_areas_paint(areas, (LsRange){thread->live_bottom, workspace.start + LS_SIGNAL_STACK_SIZE},
                           LS_AREA_STACK, thread->tid);
            break;
        }
    }
    ls_areas_paint(areas, stack, LS_AREA_STACK, thread->tid);
    /* On a side stack, the thread's own is suspended at an unknown depth, and all of it counts. */
    if (ls_range_contains(stack, thread->sp) &&
        !g_hash_table_contains(roots->target->nesting, GSIZE_TO_POINTER(thread->descriptor)))
        ls_areas_paint(areas, (LsRange){stack.start, thread->live_bottom}, LS_AREA_DEAD_STACK, 0);
    if (is_known)
        ls_areas_paint(areas, own.thread_local, LS_AREA_THREAD_LOCAL, thread->tid);
    return is_main;
}

static void read_registers(Roots *roots, const LsStoppedThread *thread, const LsAsker *asker)
{
    begin_root(roots, LS_HOLDER_REGISTER, thread->tid, (LsRange){0});
    if (asker)
        read_range((LsRange){asker->state.registers.start,
                             MIN(asker->state.registers.end, asker->state.registers.start + LS_WINDOW_BYTES)},
                   roots);
    else
        scan_words(roots, 0, thread->words, MIN(thread->n_words, LS_MAX_REGISTER_WORDS));
    /* A block that serves as the stack is held by its being in use. */
    guint32 block = ls_graph_find_block(roots->scan->graph, thread->sp);
    if (block != LS_NO_BLOCK)
        scan_words(roots, 0, &roots->scan->graph->blocks[block].address, 1);
}

static void read_threads(Roots *roots, const LsAsker *asker)
{
    gboolean main_lives = FALSE;
    for (guint i = 0; i < roots->scan->threads->len; i++) {
        LsStoppedThread *thread = &g_array_index(roots->scan->threads, LsStoppedThread, i);
        gboolean asks = asker && asker->descriptor == thread->descriptor;
        if (asks) {
            thread->sp = thread->live_bottom = asker->state.stack_pointer;
            thread->pc = asker->state.pc;
            thread->frame_pointer = asker->state.frame_pointer;
        }
        g_hash_table_insert(roots->scan->stack_copies, GINT_TO_POINTER(thread->tid),
                            ls_stack_copy_new(thread->pc, thread->sp, thread->frame_pointer));
        main_lives |= paint_thread(roots, thread) || ls_range_contains(main_stack(roots), thread->sp);
        read_registers(roots, thread, asks ? asker : NULL);
    }
    if (!main_lives && main_stack(roots).end)
        ls_areas_paint(roots->scan->areas,
                       (LsRange){main_stack(roots).start, roots->target->layout.stack_end},
                       LS_AREA_DEAD_STACK, 0);
}

static void scan_number(Roots *roots, const char *hexadecimal)
{
    scan_words(roots, 0, &(guint64){g_ascii_strtoull(hexadecimal, NULL, 16)}, 1);
}

static void read_epoll_data(Roots *roots)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task/%d/fd", roots->target->pid,
                                              g_array_index(roots->scan->threads, LsStoppedThread, 0).tid);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *number; descriptors && (number = g_dir_read_name(descriptors));) {
        g_autofree char *path = g_build_filename(folder, number, NULL), *name = g_file_read_link(path, NULL);
        if (g_strcmp0(name, "anon_inode:[eventpoll]") != 0)
            continue;
        g_autofree char *details = g_strconcat("fdinfo/", number, NULL);
        g_autofree char *text = ls_process_memory_proc_file(roots->memory, details);
        for (const char *at = text; at && (at = strstr(at, " data:"));)
            scan_number(roots, at += strlen(" data:"));
    }
}

/* Each timer has a line "signal: NUMBER/VALUE". */
static void read_timer_values(Roots *roots)
{
    g_autofree char *text = ls_process_memory_proc_file(roots->memory, "../../timers");
    for (const char *at = text; at && (at = strstr(at, "signal:")) && (at = strchr(at, '/'));)
        scan_number(roots, ++at);
}

/* A program may leave its only pointer to a block with the kernel, which hands it back with each event. */
static void read_kernels_pointers(Roots *roots)
{
    begin_root(roots, LS_HOLDER_MAPPING, 0, (LsRange){0});
    read_epoll_data(roots);
    read_timer_values(roots);
}

static void read_declared_root(const LsValuedRange *declared, gpointer data)
{
    Roots *roots = data;
    LsRange range = {declared->start, declared->end};
    begin_root(roots, LS_HOLDER_MAPPING, 0, range);
    ls_process_memory_foreach_pages(roots->memory, range, LS_PAGES_TOUCHED, read_range, roots);
}

static void read_declared_roots(Roots *roots)
{
    for (guint i = 0; i < roots->scan->areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(roots->scan->areas->mappings, LsMapping, i);
        if (!mapping->is_device)
            ls_range_map_foreach(roots->target->declared_roots, mapping->range.start, mapping->range.end,
                                 read_declared_root, roots);
    }
}

/* Between its blocks, a pool's memory holds the pool's own records. */
static void read_pools(Roots *roots)
{
    roots->pages = LS_PAGES_TOUCHED;
    for (guint i = 0; i < roots->scan->notes->pools->len; i++) {
        LsRange pool = g_array_index(roots->scan->notes->pools, LsRange, i);
        begin_root(roots, LS_HOLDER_MAPPING, 0, pool);
        read_written_pages(pool, roots);
    }
}

void ls_scan_read_roots(LsScan *scan, const LsTarget *target, const LsProcessMemory *memory,
                        const LsAsker *asker)
{
    g_autofree guint64 *window = g_malloc(LS_WINDOW_BYTES);
    Roots roots = {scan, target, memory, window};
    read_threads(&roots, asker);
    read_mappings(&roots);
    read_pools(&roots);
    read_declared_roots(&roots);
    read_kernels_pointers(&roots);
}
