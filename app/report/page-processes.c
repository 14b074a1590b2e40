/* Chooses which processes a page reports, and in how much detail. */
#include "report/page.h"

#include "analysis/outcome.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

/* In the order of the report. */
typedef enum {
    RANK_DIAGNOSED,
    RANK_LEAKY,
    RANK_PROGRAM,
    RANK_LEAKY_BYSTANDER,
    RANK_IN_DOUBT, /* from here on, a line each at most */
    RANK_CLEAN,
} Rank;

enum { MOST_CLEAN_PROGRAMS = 3, BUSY_PERCENT = 5 };

typedef struct {
    const LsProcess *process;
    Rank rank;
    guint64 weight;
} Entry;

static gboolean is_about_size(LsDiagnosisKind kind)
{
    return kind == LS_DIAGNOSIS_GROWING || kind == LS_DIAGNOSIS_OUTSIDE_HEAP ||
           kind == LS_DIAGNOSIS_ALLOCATOR;
}

static Rank rank_process(const LsReport *report, const LsProcess *process, guint64 all_samples)
{
    const LsProcessStatus *status = &process->status;
    gboolean diagnosed = status->id == report->diagnosis->process_id;
    gboolean leaky = ls_process_lost(process).blocks || process->growth->len;
    if (report->snapshot->processes->len == 1 ||
        (diagnosed && (leaky || is_about_size(report->diagnosis->kind))))
        return RANK_DIAGNOSED;
    if (leaky)
        return status->bystander ? RANK_LEAKY_BYSTANDER : RANK_LEAKY;
    if (status->samples && status->samples >= all_samples / 100 * BUSY_PERCENT)
        return RANK_PROGRAM;
    gboolean profiled = !ls_snapshot_has_checks(report->snapshot) || process->accesses->len;
    if (!status->bystander && status->state != LS_PROCESS_REPLACED &&
        (!status->forked || (diagnosed && profiled)))
        return RANK_PROGRAM;
    return ls_process_is_in_doubt(report->snapshot, process) ? RANK_IN_DOUBT : RANK_CLEAN;
}

static int compare_entries(gconstpointer one, gconstpointer other)
{
    const Entry *a = one, *b = other;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static GArray *rank_processes(const LsReport *report)
{
    const GPtrArray *processes = report->snapshot->processes;
    guint64 all_samples = 0;
    for (guint i = 0; i < processes->len; i++)
        all_samples += ((const LsProcess *)g_ptr_array_index(processes, i))->status.samples;

    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (guint i = 0; i < processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(processes, i);
        Entry entry = {process, rank_process(report, process, all_samples), ls_process_lost(process).bytes};
        if (entry.rank == RANK_PROGRAM)
            entry.weight = process->status.samples + process->status.heap.peak_bytes;
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);

    guint n_programs = 0;
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->rank == RANK_PROGRAM && ++n_programs > MOST_CLEAN_PROGRAMS)
            *entry = (Entry){entry->process, ls_process_is_in_doubt(report->snapshot, entry->process)
                                                 ? RANK_IN_DOUBT
                                                 : RANK_CLEAN};
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

static char *name_process(const LsProcess *process)
{
    g_autofree char *command = ls_format_command(process->command);
    g_autofree char *shortened = ls_text_shorten(command, 100);
    g_autofree char *state = ls_format_process_state(&process->status);
    if (!process->status.pid)
        return g_strdup_printf("%s (%s)", shortened, state);
    return g_strdup_printf(_("%s (process %d, %s)"), shortened, process->status.pid, state);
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
    g_autofree char *name = name_process(process);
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

static void add_process_line(LsPage *page, const Entry *entry)
{
    const LsSnapshot *snapshot = page->report->snapshot;
    g_autofree char *name = name_process(entry->process);
    LsAmount lost = ls_process_lost(entry->process);
    if (lost.blocks) {
        g_autofree char *amount = ls_format_amount(lost);
        ls_page_line(page, _("%s: %s lost."), name, amount);
    } else if (ls_process_is_in_doubt(snapshot, entry->process)) {
        g_autofree char *doubt = ls_process_explain_doubt(snapshot, entry->process);
        g_autofree char *safe = ls_text_safe(doubt);
        ls_page_line(page, "%s: %s", name, safe);
    } else if (ls_snapshot_has_checks(snapshot)) {
        ls_page_line(page, _("%s: nothing lost."), name);
    } else {
        page->style->line(page, name);
    }
}

static void add_others(LsPage *page, const Entry *entries, guint count)
{
    const LsSnapshot *snapshot = page->report->snapshot;
    guint n_leaky = 0, n_in_doubt = 0, n_clean = 0, most = page->style->most_rows;
    page->style->heading(page, 1, _("Other processes"));
    for (guint i = 0; i < count; i++) {
        if (i < most && (entries[i].rank != RANK_CLEAN || count <= most))
            add_process_line(page, &entries[i]);
        else if (ls_process_lost(entries[i].process).blocks)
            n_leaky++;
        else if (ls_process_is_in_doubt(snapshot, entries[i].process))
            n_in_doubt++;
        else
            n_clean++;
    }
    if (n_leaky)
        ls_page_line(page,
                     ngettext("%u more process lost memory.", "%u more processes lost memory.", n_leaky),
                     n_leaky);
    if (n_in_doubt)
        ls_page_line(page,
                     ngettext("%u more process was not fully checked.",
                              "%u more processes were not fully checked.", n_in_doubt),
                     n_in_doubt);
    if (n_clean && ls_snapshot_has_checks(snapshot))
        ls_page_line(page,
                     ngettext("%u more process lost nothing.", "%u more processes lost nothing.", n_clean),
                     n_clean);
    else if (n_clean)
        ls_page_line(page,
                     ngettext("%u more process was recorded.", "%u more processes were recorded.", n_clean),
                     n_clean);
}

void ls_page_write(const LsReport *report, const LsPageStyle *style, gpointer data)
{
    g_autofree guint8 *lineless = g_new0(guint8, report->symbols->modules->len + 1);
    LsPage page = {report, style, data, lineless};
    g_autoptr(GArray) entries = rank_processes(report);
    guint shown = 0;
    for (; shown < MIN(entries->len, style->most_processes); shown++) {
        const Entry *entry = &g_array_index(entries, Entry, shown);
        if (entry->rank >= RANK_IN_DOUBT)
            break;
        add_process(&page, entry->process);
    }
    if (shown < entries->len)
        add_others(&page, &g_array_index(entries, Entry, shown), entries->len - shown);
    ls_page_add_missing_symbols(&page);
}
