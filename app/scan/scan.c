#include "scan/scan-private.h"

#include "base/error.h"
#include "process/proc-files.h"
#include "scan/idle-frames.h"

#include <glib/gi18n.h>

static void free_notes(LsScanNotes *notes)
{
    for (guint i = 0; i < notes->n_shares; i++) {
        g_ptr_array_unref(notes->shares[i].chunks);
        g_array_unref(notes->shares[i].table_pointers);
    }
    g_array_unref(notes->pools);
    g_array_unref(notes->root_words);
    g_free(notes->spare);
    g_free(notes);
}

void ls_scan_work_on_shares(const LsScanNotes *notes, GThreadFunc work, gpointer tasks, gsize task_size)
{
    g_autoptr(GPtrArray) threads =
        g_ptr_array_new_with_free_func((GDestroyNotify)(void (*)(void))g_thread_join);
    for (guint i = 1; i < notes->n_shares; i++)
        g_ptr_array_add(threads, g_thread_new("scan", work, (char *)tasks + i * task_size));
    if (notes->n_shares)
        work(tasks);
}

static gboolean fits_a_graph(guint64 blocks, guint64 pointers, GError **error)
{
    if (blocks < LS_NO_BLOCK && pointers < G_MAXUINT32)
        return TRUE;
    g_set_error_literal(
        error, LS_ERROR, LS_ERROR_FAILED,
        _("The heap has more than 2 billion blocks or 4 billion pointers, which is the most that a "
          "check can take. Run the program on a smaller input."));
    return FALSE;
}

LsScan *ls_scan_read(const LsTarget *target, GArray *threads, const LsAsker *asker, gint *progress,
                     GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(LsProcessMemory) memory =
        ls_process_memory_open(target->pid, g_array_index(threads, LsStoppedThread, 0).tid, &cause);
    if (!memory) {
        g_set_error(
            error, LS_ERROR, LS_ERROR_FAILED,
            _("The program’s memory could not be read (%s). Run it as the same user as Leakscope, with "
              "/proc mounted."),
            cause->message);
        return NULL;
    }
    if (!fits_a_graph(target->heap->totals.live_blocks, 0, error))
        return NULL;

    g_autoptr(LsScan) scan = g_new0(LsScan, 1);
    scan->threads = g_array_ref(threads);
    scan->stack_copies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)ls_stack_copy_free);
    scan->mappers = ls_range_map_new();
    scan->areas = ls_areas_survey(target, memory);
    scan->notes = g_new0(LsScanNotes, 1);
    scan->notes->libc = target->layout.libc;
    scan->notes->pools = g_array_new(FALSE, FALSE, sizeof(LsRange));
    scan->notes->root_words = g_array_new(FALSE, FALSE, sizeof(guint64));
    ls_scan_list_blocks(scan, target->heap);
    if (scan->graph->n_blocks) {
        ls_scan_read_roots(scan, target, memory, asker);
        ls_scan_read_blocks(scan, memory, progress);
    }

    /* Had it been killed meanwhile, its pages would have seemed untouched, and its blocks lost. */
    if (!ls_find_live_thread(target->pid)) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, _("The program was killed during the check."));
        return NULL;
    }
    guint64 pointers = 0;
    for (guint i = 0; i < scan->notes->n_shares; i++)
        pointers += scan->notes->shares[i].n_words;
    return fits_a_graph(0, pointers, error) ? g_steal_pointer(&scan) : NULL;
}

typedef struct {
    LsRangeMap *mappers;
    const LsHeap *heap;
} Mappers;

static void note_mapper(const LsValuedRange *mapped, gpointer data)
{
    const Mappers *notes = data;
    if (mapped->value == LS_ALLOCATORS_MAPPING)
        return;
    LsStackId stack = g_array_index(notes->heap->mapping_sites.sites, LsSite, mapped->value).stack;
    if (stack >= LS_FIRST_STACK)
        ls_range_map_set(notes->mappers, mapped->start, mapped->end,
                         g_array_index(notes->heap->stacks.nodes, LsStackNode, stack).location);
}

void ls_scan_note_mappers(LsScan *scan, const LsHeap *heap)
{
    ls_range_map_foreach(heap->mappings, 0, G_MAXUINT64, note_mapper, &(Mappers){scan->mappers, heap});
}

void ls_scan_link(LsScan *scan)
{
    ls_scan_make_edges(scan);
    ls_idle_frames_drop_edges(scan, scan->notes->libc);
    g_clear_pointer(&scan->notes, free_notes);
}

void ls_scan_free(LsScan *scan)
{
    g_clear_pointer(&scan->notes, free_notes);
    ls_graph_free(scan->graph);
    ls_areas_free(scan->areas);
    g_array_unref(scan->threads);
    g_hash_table_unref(scan->stack_copies);
    ls_range_map_free(scan->mappers);
    g_free(scan);
}
