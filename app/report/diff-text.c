#include "report/diff-text.h"

#include "analysis/measure.h"
#include "base/output.h"
#include "report/page.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { MOST_STACKS = 15, MOST_ROWS = 15, MOST_TYPES = 25 };

typedef char *(*FormatFunc)(guint64 value);

static char *format_difference(guint64 before, guint64 after, FormatFunc format)
{
    if (before == after)
        return g_strdup("0");
    g_autofree char *size = format(after > before ? after - before : before - after);
    return g_strconcat(after > before ? "+" : "-", size, NULL);
}

static void add_total(LsTable *table, const char *name, guint64 before, guint64 after, FormatFunc format)
{
    ls_table_add_row(table, g_strdup(name), format(before), format(after),
                     format_difference(before, after, format));
}

static void write_totals(const LsDiff *diff, FILE *out)
{
    const LsDiffSide *before = &diff->before, *after = &diff->after;
    g_autoptr(LsTable) table =
        ls_table_new("lrrr", (const char *[]){"", _("Before"), _("After"), _("Change"), NULL});
    if (diff->old_checked && diff->new_checked)
        add_total(table, ls_verdict_name(LS_VERDICT_LOST), before->lost.bytes, after->lost.bytes,
                  ls_format_size);
    add_total(table, ls_measure_name(LS_MEASURE_PEAK_BYTES), before->peak_bytes, after->peak_bytes,
              ls_format_size);
    add_total(table, ls_measure_name(LS_MEASURE_ALLOCATIONS), before->allocations, after->allocations,
              ls_format_count);
    add_total(table, ls_measure_name(LS_MEASURE_ALLOCATED_BYTES), before->allocated_bytes,
              after->allocated_bytes, ls_format_size);
    fputc('\n', out);
    ls_text_write_table(out, table);
}

typedef char *(*TitleFunc)(const LsDiffEntry *entry, const char *before, const char *after, const char *site);

static char *title_leak(const LsDiffEntry *entry, const char *before, const char *after, const char *site)
{
    return entry->change == LS_CHANGE_NEW
               ? g_strdup_printf(_("New: %s, allocated in %s"), after, site)
               : g_strdup_printf(_("Grown: from %s to %s, allocated in %s"), before, after, site);
}

static char *title_possible(const LsDiffEntry *entry, const char *before, const char *after, const char *site)
{
    return entry->change == LS_CHANGE_NEW
               ? g_strdup_printf(_("Possibly lost, and new: %s, allocated in %s"), after, site)
               : g_strdup_printf(_("Possibly lost, and grown: from %s to %s, allocated in %s"), before, after,
                                 site);
}

static char *title_growth(const LsDiffEntry *entry, const char *before, const char *after, const char *site)
{
    g_autofree char *finding = ls_format_growth(entry->finding, site);
    return entry->change == LS_CHANGE_NEW
               ? g_strdup_printf(_("Growing, and new: %s"), finding)
               : g_strdup_printf(_("Growing more than before: %s. The old run gained %s."), finding, before);
}

/* The first `n_worse` entries are new or grown, and so in the new run. Returns how many it wrote. */
static guint write_worse(const LsReport *report, const GArray *entries, guint n_worse, TitleFunc make_title)
{
    guint count = MIN(n_worse, MOST_STACKS);
    for (guint i = 0; i < count; i++) {
        const LsDiffEntry *entry = &g_array_index(entries, LsDiffEntry, i);
        g_autofree char *before = ls_format_amount(entry->before.lost),
                        *after = ls_format_amount(entry->after.lost);
        g_autofree char *site = ls_format_frame(report->symbols, entry->site);
        g_autofree char *title = make_title(entry, before, after, site);
        fprintf(report->out, "\n%s\n", title);
        g_autoptr(GPtrArray) frames = ls_stack_frames(report->symbols, entry->process->stacks, entry->stack);
        ls_text_write_frames(report, frames, ls_stack_is_cut(entry->process->stacks, entry->stack), FALSE);
    }
    return count;
}

static void write_other_leaks(const LsDiff *diff, guint first, FILE *out)
{
    guint n_same = diff->n_leaks[LS_CHANGE_SAME], n_changed = diff->leaks->len - n_same;
    guint end = MIN(n_changed, first + MOST_ROWS);
    g_autoptr(LsTable) table =
        ls_table_new("lrrl", (const char *[]){"", _("Before"), _("After"), _("Site"), NULL});
    for (guint i = first; i < end; i++) {
        const LsDiffEntry *entry = &g_array_index(diff->leaks, LsDiffEntry, i);
        ls_table_add_row(table, g_strdup(ls_change_name(entry->change)),
                         ls_format_size(entry->before.lost.bytes), ls_format_size(entry->after.lost.bytes),
                         ls_format_frame(entry->snapshot->symbols, entry->site));
    }
    if (first < diff->leaks->len)
        fputc('\n', out);
    if (first < end)
        ls_text_write_table(out, table);
    if (end < n_changed)
        fprintf(out,
                ngettext("%u more leak has changed.\n", "%u more leaks have changed.\n", n_changed - end),
                n_changed - end);
    if (n_same)
        fprintf(out, ngettext("%u leak is unchanged.\n", "%u leaks are unchanged.\n", n_same), n_same);
}

static void write_types(const LsDiff *diff, FILE *out)
{
    if (!diff->types->len)
        return;
    g_autoptr(LsTable) table = ls_table_new(
        "rrrrl", (const char *[]){_("Before"), _("After"), _("Change"), _("Size"), _("Type"), NULL});
    for (guint i = 0; i < MIN(diff->types->len, MOST_TYPES); i++) {
        const LsDiffType *type = &g_array_index(diff->types, LsDiffType, i);
        ls_table_add_row(table, ls_format_count(type->before.blocks), ls_format_count(type->after.blocks),
                         format_difference(type->before.blocks, type->after.blocks, ls_format_count),
                         format_difference(type->before.bytes, type->after.bytes, ls_format_size),
                         ls_format_type(type->name));
    }
    fprintf(out, "\n%s\n", _("The largest changes in live objects, as of the last checks"));
    ls_text_write_table(out, table);
}

static void write_sites(const LsDiff *diff, FILE *out)
{
    if (!diff->sites->len)
        return;
    g_autoptr(LsTable) table = ls_table_new(
        "rrrl", (const char *[]){_("At the peak"), _("Allocations"), _("Allocated"), _("Site"), NULL});
    for (guint i = 0; i < MIN(diff->sites->len, MOST_ROWS); i++) {
        const LsDiffEntry *entry = &g_array_index(diff->sites, LsDiffEntry, i);
        const LsDiffSide *before = &entry->before, *after = &entry->after;
        ls_table_add_row(table, format_difference(before->peak_bytes, after->peak_bytes, ls_format_size),
                         format_difference(before->allocations, after->allocations, ls_format_count),
                         format_difference(before->allocated_bytes, after->allocated_bytes, ls_format_size),
                         ls_format_frame(entry->snapshot->symbols, entry->site));
    }
    fprintf(out, "\n%s\n", _("The largest changes in use"));
    ls_text_write_table(out, table);
}

gboolean ls_diff_write_text(const LsDiff *diff, FILE *stream, GError **error)
{
    g_autofree char *summary = ls_diff_summary(diff);
    fprintf(stream, "%s\n", summary);
    write_totals(diff, stream);
    const LsSnapshot *run = diff->new_run;
    g_autoptr(LsFunctions) functions = ls_functions_new(run->symbols, (const char *const *)run->skip);
    LsReport report = {run, run->symbols, NULL, functions, stream};
    guint n_worse = diff->n_leaks[LS_CHANGE_NEW] + diff->n_leaks[LS_CHANGE_GROWN];
    write_other_leaks(diff, write_worse(&report, diff->leaks, n_worse, title_leak), stream);
    write_worse(&report, diff->growth, diff->growth->len, title_growth);
    write_worse(&report, diff->possible, diff->possible->len, title_possible);
    write_types(diff, stream);
    write_sites(diff, stream);
    return ls_output_flush(stream, error);
}
