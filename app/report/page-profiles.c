/* The parts of a page that come from counters: resident memory, sites, samples and accesses; and its last
 * part, on missing symbols. */
#include "analysis/access.h"
#include "analysis/call-tree.h"
#include "analysis/measure.h"
#include "report/page.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

void ls_page_add_resident(LsPage *page, const LsProcess *process)
{
    const LsProcessStatus *status = &process->status;
    if (!status->resident.rss_bytes)
        return;
    g_autoptr(LsTable) table = ls_table_new("rrl", NULL);
    for (LsResidentPart part = 0; part < LS_N_RESIDENT_PARTS; part++) {
        guint64 bytes = status->resident.parts[part];
        ls_table_add_row(table, ls_format_size(bytes), ls_format_share(bytes, status->resident.rss_bytes),
                         g_strdup(ls_resident_part_name(part)));
    }
    g_autofree char *rss = ls_format_size(status->resident.rss_bytes);
    g_autofree char *heading = g_strdup_printf(_("Resident memory: %s"), rss);
    page->style->heading(page, 2, heading);
    page->style->table(page, table);

    g_autofree char *bookkeeping = ls_format_bookkeeping(process);
    page->style->line(page, bookkeeping);
}

static int compare_self(gconstpointer one, gconstpointer other)
{
    const LsFunctionCost *a = one, *b = other;
    return (a->self < b->self) - (a->self > b->self);
}

/* It needs no call tree, whose memory a report on millions of stacks cannot spare. `total` ends up as the
 * cost of the bucket that gave `frame`. */
static GArray *sum_by_site(const LsFunctions *functions, const LsProcess *process, LsMeasure measure,
                           guint64 *all)
{
    GArray *sums = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(LsFunctionCost)), functions->list->len);
    const GArray *buckets = ls_measure_buckets(process, measure);
    for (guint i = 0; i < buckets->len; i++) {
        guint64 cost = ls_measure_bucket(process, measure, i);
        if (!cost)
            continue;
        const LsFrame *frame =
            ls_functions_site(functions, process->stacks, g_array_index(buckets, LsBucket, i).stack);
        LsFunctionCost *sum = &g_array_index(sums, LsFunctionCost, ls_functions_of(functions, frame));
        *all += cost;
        sum->self += cost;
        if (cost > sum->total) {
            sum->total = cost;
            sum->frame = frame;
        }
    }
    g_array_sort(sums, compare_self);
    return sums;
}

void ls_page_add_sites(LsPage *page, const LsProcess *process, LsMeasure measure)
{
    guint64 all = 0;
    g_autoptr(GArray) sums = sum_by_site(page->report->functions, process, measure, &all);
    if (!all)
        return;
    g_autoptr(LsTable) table = ls_table_new("rrl", NULL);
    for (guint i = 0; i < MIN(sums->len, page->style->most_rows); i++) {
        const LsFunctionCost *sum = &g_array_index(sums, LsFunctionCost, i);
        if (sum->self)
            ls_table_add_row(table, ls_format_cost(measure, sum->self), ls_format_share(sum->self, all),
                             ls_page_name_frame(page, sum->frame));
    }
    page->style->heading(page, 2, ls_measure_name(measure));
    page->style->table(page, table);
}

static void add_sampled_functions(LsPage *page, const GArray *list, guint64 all, gboolean by_self)
{
    g_autoptr(LsTable) table =
        ls_table_new("rrl", (const char *[]){_("Self"), _("Total"), _("Function"), NULL});
    for (guint i = 0; i < MIN(list->len, 2 * page->style->most_rows); i++) {
        const LsFunctionCost *cost = &g_array_index(list, LsFunctionCost, i);
        if (cost->self || !by_self)
            ls_table_add_row(table, ls_format_share(cost->self, all), ls_format_share(cost->total, all),
                             ls_page_name_frame(page, cost->frame));
    }
    page->style->heading(page, 2,
                         by_self ? _("Time in the function itself") : _("Time with all that it calls"));
    page->style->table(page, table);
}

void ls_page_add_samples(LsPage *page, const LsProcess *process)
{
    const LsSnapshot *snapshot = page->report->snapshot;
    g_autoptr(LsCallTree) tree = ls_call_tree_new_for_measure(page->report->functions, process,
                                                              LS_MEASURE_SAMPLES, LS_ALL_THREADS, NULL);
    guint64 all = ls_call_tree_total(tree);
    g_autofree char *count = ls_format_count(all);
    if (snapshot->profile == LS_PROFILE_CYCLES)
        ls_page_line(page,
                     ngettext("%s sample of CPU time, at %u a second.",
                              "%s samples of CPU time, at %u a second.", all),
                     count, snapshot->rate);
    else
        ls_page_line(page,
                     ngettext("%s sample of wall-clock time, at %u a second.",
                              "%s samples of wall-clock time, at %u a second.", all),
                     count, snapshot->rate);
    if (!all)
        return;
    g_autoptr(GArray) by_total = ls_call_tree_list_functions(tree);
    g_autoptr(GArray) by_self = g_array_copy(by_total);
    g_array_sort(by_self, compare_self);
    add_sampled_functions(page, by_self, all, TRUE);
    add_sampled_functions(page, by_total, all, FALSE);
}

void ls_page_add_accesses(LsPage *page, const LsProcess *process)
{
    g_autoptr(GArray) uses = ls_access_list(page->report->functions, process);
    if (!uses->len)
        return;
    const char *header[] = {_("Allocated"), _("Accesses"), _("Per byte"), _("Lifetime (least, mean, most)"),
                            _("Use"),       _("Site"),     NULL};
    g_autoptr(LsTable) table = ls_table_new("rrrrll", header);
    for (guint i = 0; i < MIN(uses->len, 2 * page->style->most_rows); i++) {
        const LsStackUse *use = &g_array_index(uses, LsStackUse, i);
        g_autofree char *least = ls_format_duration(use->access.least_lifetime);
        g_autofree char *mean = ls_format_duration(use->mean_lifetime);
        g_autofree char *most = ls_format_duration(use->access.most_lifetime);
        ls_table_add_row(table, ls_format_size(use->access.bytes), ls_format_count(use->access.accesses),
                         g_strdup_printf("%.3f", use->per_byte), g_strjoin(", ", least, mean, most, NULL),
                         g_strdup(ls_use_name(use->use)), ls_page_name_site(page, process, use->stack));
    }
    page->style->heading(page, 2, ls_measure_name(LS_MEASURE_ACCESSES));
    page->style->line(page, ls_access_explain(process));
    page->style->table(page, table);
}

static const char *describe_names(LsNameQuality names)
{
    static const char *const texts[] = {
        [LS_NAMES_FUNCTIONS] = N_("no source lines"),
        [LS_NAMES_EXPORTS] = N_("stripped"),
        [LS_NAMES_MISSING] = N_("could not be read"),
        [LS_NAMES_MISMATCH] = N_("changed since it ran"),
    };
    return _(texts[names]);
}

void ls_page_add_missing_symbols(LsPage *page)
{
    const GArray *modules = page->report->symbols->modules;
    g_autoptr(LsTable) table =
        ls_table_new("lll", (const char *[]){_("Module"), _("State"), _("Build id"), NULL});
    guint n_own = 0, n_system = 0;
    for (guint i = 0; i < modules->len; i++) {
        const LsModule *module = &g_array_index(modules, LsModule, i);
        if (!page->lineless[i] || module->names == LS_NAMES_LINES)
            continue;
        if (n_own + n_system < page->style->most_rows)
            ls_table_add_row(table, ls_text_safe(module->path), g_strdup(describe_names(module->names)),
                             ls_text_safe(module->build_id));
        n_system += module->system != FALSE;
        n_own += !module->system;
    }
    if (!n_own && !n_system)
        return;
    page->style->heading(page, 1, _("Missing symbols"));
    page->style->table(page, table);
    if (n_own)
        page->style->line(page, _("Build your own code with -g, and do not strip it."));
    if (n_system)
        page->style->line(page, _("Install the debug packages of system modules (NAME-dbgsym on Debian and "
                                  "Ubuntu), or add --debuginfod."));
    page->style->line(
        page, _("To name the frames of a capture later: leakscope-cli report --debug-dir DIR CAPTURE"));
}
