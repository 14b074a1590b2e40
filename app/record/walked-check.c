#include "record/walked-check.h"

#include "graph/cycles.h"
#include "graph/holders.h"
#include "graph/marker.h"
#include "record/walked-export.h"
#include "scan/resident.h"
#include "scan/root-names.h"
#include "scan/walked-scan.h"
#include "types/totals.h"
#include "types/typing.h"

#include <glib/gi18n.h>

enum { LARGEST_EXACT_SIZE = 1024, SIZE_BITS = 4, RECENT_GROUPS = 1024 };

LsWalkedCheck ls_walked_check_begin(LsTrigger trigger)
{
    LsWalkedCheck job = {ls_check_new(), ls_process_new(), g_get_monotonic_time()};
    job.check->trigger = trigger;
    return job;
}

void ls_walked_check_forget(LsWalkedCheck *job)
{
    g_clear_pointer(&job->scan, ls_scan_free);
    g_clear_pointer(&job->image, ls_image_free);
}

void ls_walked_check_clear(LsWalkedCheck *job)
{
    ls_walked_check_forget(job);
    ls_check_unref(job->check);
    ls_process_unref(job->process);
}

gboolean ls_walked_check_read(LsWalkedCheck *job, GError **error)
{
    g_autoptr(LsHeapWalk) walk = ls_heap_walk(job->image, error);
    if (!walk)
        return FALSE;
    job->lacks_mapped_chunks = walk->lacks_mapped_chunks;
    job->check->threads_stopped = job->image->threads->len;
    job->scan = ls_scan_read_walked(job->image, walk, error);
    return job->scan != NULL;
}

/* Larger blocks tend to be buffers, of which no two have the same size. They are rounded to SIZE_BITS. */
static guint64 round_size(guint64 size, const LsBlockType *type)
{
    if (size <= LARGEST_EXACT_SIZE || type->shape >= LS_SHAPE_NODE)
        return size;
    guint64 step = G_GUINT64_CONSTANT(1) << (ls_size_class(size) - SIZE_BITS);
    return (size + step - 1) & -step;
}

/* For each of the graph's types, a number that those of one name share. */
static guint16 *number_names(const LsGraph *graph)
{
    const GArray *table = graph->types->table;
    guint16 *kinds = g_new(guint16, table->len);
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < table->len; i++) {
        gpointer name = (gpointer)g_array_index(table, LsBlockType, i).name;
        if (!g_hash_table_contains(firsts, name))
            g_hash_table_insert(firsts, name, GUINT_TO_POINTER(i));
        kinds[i] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, name));
    }
    return kinds;
}

/* Gives each group a stack of one location. */
static void group_blocks(const LsGraph *graph, LsSymbolizer *symbolizer, GArray *stacks)
{
    struct {
        guint64 offset;
        LsStackId stack;
    } recent[RECENT_GROUPS] = {0}, *group;
    g_autofree guint16 *kinds = number_names(graph);
    g_autoptr(GHashTable) by_location = g_hash_table_new(NULL, NULL);
    for (guint32 block = 0; block < graph->n_blocks; block++) {
        guint16 kind = kinds[graph->types->numbers[block]];
        guint64 size = round_size(graph->blocks[block].size, ls_graph_type(graph, block));
        guint64 offset = ls_unrecorded_offset(size, kind);
        group = &recent[(offset * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32) % RECENT_GROUPS];
        if (group->offset != offset) {
            guint32 location = ls_symbolizer_add_location(symbolizer, LS_NO_MODULE, offset);
            group->offset = offset;
            group->stack = GPOINTER_TO_UINT(g_hash_table_lookup(by_location, GUINT_TO_POINTER(location)));
            if (!group->stack) {
                group->stack =
                    g_array_append_vals(stacks, &(LsStackNode){LS_STACK_ROOT, location}, 1)->len - 1;
                g_hash_table_insert(by_location, GUINT_TO_POINTER(location), GUINT_TO_POINTER(group->stack));
            }
        }
        graph->list->stacks[block] = group->stack;
    }
}

static guint8 *judge_blocks(const LsWalkedCheck *job, LsSymbolizer *symbolizer)
{
    LsScan *scan = job->scan;
    LsCheck *check = job->check;
    g_autoptr(LsClasses) classes = scan->clues ? ls_classes_read(scan, job->image) : NULL;
    ls_scan_link(scan);
    if (classes) {
        LsSites *sites = ls_sites_new(symbolizer);
        ls_find_types(scan, classes, job->process->stacks, sites, symbolizer);
        ls_sites_free(sites);
        group_blocks(scan->graph, symbolizer, job->process->stacks);
    }
    guint8 *verdicts = ls_mark_and_sweep(scan->graph, NULL, NULL, NULL, check);
    ls_type_leaks(scan->graph, verdicts, check);
    ls_find_cycles(scan->graph, verdicts, check);
    ls_sum_types(scan->graph, NULL, check);
    ls_scan_describe_coverage(scan, check);
    if (job->lacks_mapped_chunks)
        g_ptr_array_add(
            check->blind_spots,
            g_strdup(_("The blocks that have mappings of their own do not match malloc’s count of "
                       "them, so those were not checked, and what they hold counts as reachable.")));
    check->complete = check->blind_spots->len == 0;
    return verdicts;
}

static double measure_seconds(const LsWalkedCheck *job)
{
    return (double)(g_get_monotonic_time() - job->start) / G_USEC_PER_SEC;
}

LsSnapshot *ls_walked_check_finish(LsWalkedCheck *job)
{
    LsScan *scan = job->scan;
    g_autoptr(LsSymbolizer) symbolizer = ls_symbolizer_new(NULL);
    g_autofree guint8 *verdicts = judge_blocks(job, symbolizer);
    job->check->seconds = measure_seconds(job);

    g_autoptr(LsRootNamer) namer = ls_root_namer_new(scan, symbolizer);
    ls_find_holders(scan->graph, verdicts, ls_root_namer_name, namer, job->check);
    job->check->holders_seconds = measure_seconds(job) - job->check->seconds;

    job->process->status.pid = job->image->pid;
    job->process->status.resident = ls_measure_scanned(job->image, scan->areas, scan->graph->list);
    ls_export_walked(scan->graph, verdicts, job->check, job->process);
    LsSnapshot *snapshot = ls_snapshot_new(ls_symbolizer_name_all(symbolizer));
    g_ptr_array_add(snapshot->processes, ls_process_ref(job->process));
    snapshot->leak_check = snapshot->finished = TRUE;
    snapshot->started = g_get_real_time() / G_USEC_PER_SEC;
    return snapshot;
}
