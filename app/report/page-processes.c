/* Chooses which processes a page reports, and in how much detail. */
#include "report/page.h"

#include "analysis/outcome.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

/* In the order of the report. */
typedef enum {
    RANK_DIAGNOSED,
    RANK_GROWING,
    RANK_PROGRAM,
    RANK_IN_DOUBT, /* from here on, a line each at most */
    RANK_OTHER,
} Rank;

enum { MOST_PROGRAMS = 3, BUSY_PERCENT = 5 };

typedef struct {
    const LsProcess *process;
    Rank rank;
    guint64 lost_bytes, weight;
} Entry;

static gboolean is_about_size(LsDiagnosisKind kind)
{
    return kind == LS_DIAGNOSIS_GROWING || kind == LS_DIAGNOSIS_OUTSIDE_HEAP ||
           kind == LS_DIAGNOSIS_ALLOCATOR;
}

/* Whether there is more to say of it than its leaks, which the run's list has. */
static gboolean is_of_interest(const LsPage *page, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    return page->style->exhaustive || !ls_snapshot_has_checks(page->report->snapshot) ||
           process->status.state == LS_PROCESS_RUNNING || process->accesses->len || process->older_blocks ||
           (check && ((check->retained->len && !check->holders_unasked) ||
                      (check->complete && check->blind_spots->len)));
}

static Rank rank_for_a_line(const LsSnapshot *snapshot, const LsProcess *process)
{
    gboolean matters = process->problem || !ls_process_is_system_tool(snapshot, process);
    return matters && ls_process_is_in_doubt(snapshot, process) ? RANK_IN_DOUBT : RANK_OTHER;
}

static Rank rank_process(const LsPage *page, const LsProcess *process, guint64 all_samples)
{
    const LsReport *report = page->report;
    const LsProcessStatus *status = &process->status;
    gboolean diagnosed = status->id == report->diagnosis->process_id;
    if (diagnosed && is_about_size(report->diagnosis->kind))
        return RANK_DIAGNOSED;
    if (report->snapshot->processes->len == 1) {
        gboolean is_clean =
            report->diagnosis->kind == LS_DIAGNOSIS_NO_LEAKS && status->state == LS_PROCESS_EXITED;
        return is_clean && !process->growth->len && !is_of_interest(page, process) ? RANK_OTHER
                                                                                   : RANK_DIAGNOSED;
    }
    if (process->growth->len)
        return RANK_GROWING;
    if (status->samples && status->samples >= all_samples / 100 * BUSY_PERCENT)
        return RANK_PROGRAM;
    gboolean profiled = !ls_snapshot_has_checks(report->snapshot) || process->accesses->len;
    gboolean is_program =
        status->state != LS_PROCESS_REPLACED && (!status->forked || (diagnosed && profiled));
    if (!status->bystander && (is_program || ls_process_lost(process).blocks) &&
        is_of_interest(page, process))
        return RANK_PROGRAM;
    return rank_for_a_line(report->snapshot, process);
}

static int compare_entries(gconstpointer one, gconstpointer other)
{
    const Entry *a = one, *b = other;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->lost_bytes != b->lost_bytes)
        return a->lost_bytes > b->lost_bytes ? -1 : 1;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static GArray *rank_processes(const LsPage *page)
{
    const LsReport *report = page->report;
    const GPtrArray *processes = report->snapshot->processes;
    guint64 all_samples = 0;
    for (guint i = 0; i < processes->len; i++)
        all_samples += ((const LsProcess *)g_ptr_array_index(processes, i))->status.samples;

    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (guint i = 0; i < processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(processes, i);
        const LsProcessStatus *status = &process->status;
        Entry entry = {process, rank_process(page, process, all_samples), ls_process_lost(process).bytes,
                       status->samples + status->heap.peak_bytes};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);

    guint n_programs = 0;
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->rank == RANK_PROGRAM && !entry->lost_bytes && ++n_programs > MOST_PROGRAMS)
            entry->rank = rank_for_a_line(report->snapshot, entry->process);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

static void add_heap(LsPage *page, const LsProcess *process)
{
    const LsHeapTotals *heap = &process->status.heap;
    g_autofree char *live = ls_format_amount((LsAmount){heap->live_bytes, heap->live_blocks});
    g_autofree char *peak = ls_format_size(heap->peak_bytes);
    g_autofree char *all = ls_format_amount((LsAmount){heap->bytes, heap->allocations});
    if (process->is_walked) {
        ls_page_line(page, _("Heap: %s live."), live);
        page->style->line(page, ls_explain_walk());
    } else {
        ls_page_line(page, _("Heap: %s live, %s at the peak, %s ever allocated."), live, peak, all);
    }
    if (process->older_blocks)
        page->style->line(page, ls_explain_older_blocks(process->older_blocks));
}

static void add_memory(LsPage *page, const LsProcess *process)
{
    const LsReport *report = page->report;
    add_heap(page, process);
    ls_page_add_check(page, process);
    ls_page_add_growth(page, process);
    ls_page_add_retained(page, process);
    ls_page_add_accesses(page, process);
    if (process->is_walked) {
        ls_page_add_resident(page, process);
        ls_page_add_types(page, process);
        return;
    }
    gboolean size_matters = page->style->exhaustive || is_about_size(report->diagnosis->kind) ||
                            process->status.state == LS_PROCESS_RUNNING || !ls_process_last_check(process);
    if (!size_matters)
        return;
    ls_page_add_resident(page, process);
    ls_page_add_types(page, process);
    ls_page_add_sites(page, process, LS_MEASURE_MAPPED_BYTES);
    gboolean running = process->status.state == LS_PROCESS_RUNNING;
    ls_page_add_sites(page, process, running ? LS_MEASURE_LIVE_BYTES : LS_MEASURE_PEAK_BYTES);
    if (!ls_snapshot_has_checks(report->snapshot))
        ls_page_add_sites(page, process, LS_MEASURE_ALLOCATIONS);
}

static void add_process(LsPage *page, const LsProcess *process)
{
    const LsSnapshot *snapshot = page->report->snapshot;
    g_autofree char *name = ls_page_name_process(process);
    page->style->heading(page, 1, name);
    if (process->status.bystander)
        page->style->line(page,
                          _("A system tool that the program started: it does not set the exit status."));
    if (ls_process_is_in_doubt(snapshot, process)) {
        g_autofree char *doubt = ls_process_explain_doubt(snapshot, process);
        g_autofree char *safe = ls_text_safe(doubt);
        page->style->warning(page, safe);
    }
    if (process->problem && !process->buckets->len)
        return;
    gboolean is_sampled = ls_profile_is_sampled(snapshot->profile);
    if (!is_sampled)
        add_memory(page, process);
    if (page->style->figures && !process->is_walked)
        page->style->figures(page, process);
    if (is_sampled)
        ls_page_add_samples(page, process);
}

/* For the processes without a section. A doubt is never left unsaid. */
static void add_others(LsPage *page, const Entry *entries, guint count)
{
    const LsSnapshot *snapshot = page->report->snapshot;
    guint n_in_doubt = 0, most = page->style->most_rows;
    for (guint i = 0; i < count; i++) {
        if (rank_for_a_line(snapshot, entries[i].process) != RANK_IN_DOUBT || n_in_doubt++ >= most)
            continue;
        g_autofree char *name = ls_page_name_process(entries[i].process);
        g_autofree char *doubt = ls_process_explain_doubt(snapshot, entries[i].process);
        g_autofree char *safe = ls_text_safe(doubt), *line = g_strdup_printf("%s: %s", name, safe);
        page->style->warning(page, line);
    }
    if (n_in_doubt > most)
        ls_page_line(page,
                     ngettext("%u more process was not fully checked.",
                              "%u more processes were not fully checked.", n_in_doubt - most),
                     n_in_doubt - most);
    guint rest = count - n_in_doubt;
    if (rest && (page->style->exhaustive || !ls_snapshot_has_checks(snapshot)))
        ls_page_line(
            page, ngettext("%u more process was recorded.", "%u more processes were recorded.", rest), rest);
}

void ls_page_write(const LsReport *report, const LsPageStyle *style, gpointer data)
{
    g_autofree guint8 *lineless = g_new0(guint8, report->symbols->modules->len + 1);
    LsPage page = {report, style, data, lineless};
    gboolean has_leaks = ls_page_add_leaks(&page);
    g_autoptr(GArray) entries = rank_processes(&page);
    guint shown = 0;
    for (; shown < MIN(entries->len, style->most_processes); shown++) {
        const Entry *entry = &g_array_index(entries, Entry, shown);
        if (entry->rank >= RANK_IN_DOUBT)
            break;
        add_process(&page, entry->process);
    }
    if (!shown && entries->len == 1)
        add_heap(&page, report->snapshot->processes->pdata[0]);
    ls_page_add_suppressed(&page, !has_leaks && !shown);
    if (shown < entries->len)
        add_others(&page, &g_array_index(entries, Entry, shown), entries->len - shown);
    ls_page_add_system_tools(&page);
    ls_page_add_missing_symbols(&page);
}
