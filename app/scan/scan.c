#include "scan/scan-private.h"

#include "base/error.h"
#include "scan/glib-bookkeeping.h"
#include "scan/heap-areas.h"

#include <glib/gi18n.h>

static void free_notes(LsScanNotes *notes)
{
    for (guint i = 0; i < notes->n_shares; i++) {
        g_ptr_array_unref(notes->shares[i].chunks);
        g_array_unref(notes->shares[i].entry_points);
    }
    g_array_unref(notes->root_words);
    g_array_unref(notes->added_edges);
    g_free(notes->idioms);
    g_free(notes);
}

static gboolean list_has_blocks(LsRange range, gconstpointer data)
{
    return ls_block_list_overlaps(data, range);
}

/* Returns what went wrong, or NULL. */
static const char *read_image(LsScan *scan, const LsImage *image, gint *progress)
{
    scan->areas = ls_areas_survey(image, scan->hints, list_has_blocks, scan->graph->list);
    if (!scan->areas)
        return _("The program’s mappings could not be listed.");
    if (!scan->graph->n_blocks)
        return NULL;
    ls_verify_heaps(scan->areas, image, scan->hints, scan->graph->list);
    g_autoptr(GArray) kernel_pointers =
        ls_image_list_kernel_pointers(image, scan->areas->mappings, &scan->graph->n_unseen_requests);
    if (!kernel_pointers)
        return _("The pointers that the kernel holds for the program could not be listed.");
    if (!ls_scan_read_roots(scan, image, kernel_pointers) || !ls_scan_read_blocks(scan, image, progress))
        return _("The system would not say which of the program’s pages are in use.");
    return NULL;
}

LsScan *ls_scan_read(const LsImage *image, const LsBlockList *blocks, const LsHints *hints, gint *progress,
                     GError **error)
{
    g_autoptr(LsScan) scan = g_new0(LsScan, 1);
    scan->graph = ls_graph_new(blocks);
    scan->hints = hints ? ls_hints_ref(hints) : ls_hints_new();
    scan->stack_copies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)ls_stack_copy_free);
    scan->notes = g_new0(LsScanNotes, 1);
    scan->notes->root_words = g_array_new(FALSE, FALSE, sizeof(LsKeptWord));
    scan->notes->added_edges = g_array_new(FALSE, FALSE, sizeof(LsAddedEdge));
    scan->handlers = g_array_new(FALSE, FALSE, sizeof(LsSignalHandler));

    const char *failure = read_image(scan, image, progress);
    if (ls_image_is_gone(image))
        failure = _("The program was killed during the check.");
    if (failure) {
        g_set_error_literal(error, LS_ERROR, LS_ERROR_FAILED, failure);
        return NULL;
    }
    guint64 pointers = 0;
    for (guint i = 0; i < scan->notes->n_shares; i++)
        pointers += scan->notes->shares[i].n_words;
    return ls_check_can_take(0, pointers, error) ? g_steal_pointer(&scan) : NULL;
}

void ls_scan_list_doubts(const LsScan *scan, GPtrArray *sentences)
{
    if (scan->hints->blind_spot)
        g_ptr_array_add(sentences, g_strdup(scan->hints->blind_spot));
    if (scan->areas->doubts_heap)
        g_ptr_array_add(sentences,
                        g_strdup(_("This glibc lays out its heap in a way that Leakscope does not know. "
                                   "Old pointers in its free memory may hide leaks.")));
    if (scan->areas->doubts_threads && scan->graph->n_blocks)
        g_ptr_array_add(sentences,
                        g_strdup(_("This glibc records its threads in a way that Leakscope does not know. "
                                   "Old pointers on their stacks may hide leaks.")));
}

void ls_scan_describe_coverage(const LsScan *scan, LsCheck *check)
{
    ls_amount_add(&check->totals[LS_VERDICT_REACHABLE], scan->graph->list->in_pools);
    check->bytes_scanned = scan->bytes_scanned;
    check->bytes_unreadable = scan->bytes_unreadable;
    ls_scan_list_doubts(scan, check->blind_spots);
    if (check->bytes_unreadable) {
        g_autofree char *size = g_format_size(check->bytes_unreadable);
        g_ptr_array_add(
            check->blind_spots,
            g_strdup_printf(_("%s of the program’s memory could not be read. A block that is held only "
                              "from there shows as lost."),
                            size));
    }
}

void ls_scan_drop_bookkeeping(LsScan *scan, const LsSymbols *symbols, const GArray *stacks)
{
    g_autoptr(LsKeptWords) words = ls_kept_words_new(scan);
    ls_glib_drop_handler_table(words);
    ls_glib_drop_weak_references(words);
    ls_glib_drop_listeners(words, symbols, stacks);
}

void ls_scan_link(LsScan *scan)
{
    ls_scan_make_edges(scan);
    ls_idle_frames_drop_edges(scan);
    g_clear_pointer(&scan->notes, free_notes);
}

void ls_scan_free(LsScan *scan)
{
    g_clear_pointer(&scan->notes, free_notes);
    g_clear_pointer(&scan->clues, ls_clues_free);
    ls_graph_free(scan->graph);
    ls_hints_unref(scan->hints);
    g_clear_pointer(&scan->areas, ls_areas_free);
    g_hash_table_unref(scan->stack_copies);
    g_array_unref(scan->handlers);
    g_free(scan);
}
