/* The parts of a page that come from leak checks: totals, growth and retained sizes. */
#include "report/page.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

enum { MOST_CHAIN_STEPS = 12, MOST_RETAINED_DEPTH = 6, MOST_CHART_POINTS = 32 };

static char *name_holder(LsPage *page, const LsProcess *process, const LsHolder *holder)
{
    const LsReport *report = page->report;
    gboolean is_block = holder->kind == LS_HOLDER_BLOCK;
    return ls_format_holder(report->symbols, holder,
                            is_block ? ls_functions_site(report->functions, process->stacks, holder->stack)
                                     : NULL);
}

void ls_page_note_chain(LsPage *page, const LsProcess *process, const GArray *steps, const char *title,
                        GPtrArray *notes)
{
    g_ptr_array_add(notes, g_strdup(title));
    for (guint i = 0; i < steps->len; i++) {
        if (i == MOST_CHAIN_STEPS - 1 && i < steps->len - 1) {
            g_ptr_array_add(notes, g_strdup("  -> ..."));
            i = steps->len - 1;
        }
        g_autofree char *name = name_holder(page, process, &g_array_index(steps, LsHolder, i));
        g_ptr_array_add(notes, g_strconcat(i ? "  -> " : "  ", name, NULL));
    }
}

void ls_page_add_stack(LsPage *page, const LsProcess *process, LsStackId stack, const char *title,
                       const GPtrArray *notes, const LsExplanation *explanation)
{
    g_autoptr(LsExplanationText) text = explanation
                                            ? ls_explanation_text_new(page->report->functions, process,
                                                                      explanation, page->style->most_callers)
                                            : NULL;
    g_autoptr(GPtrArray) frames = ls_stack_frames(page->report->symbols, process->stacks, stack);
    /* Naming a frame adds its module to “Missing symbols” if it lacks lines. A system library is listed only
     * if it holds a site. */
    for (guint i = 0; i < frames->len; i++) {
        if (ls_blame_role(page->report->functions->blame, g_ptr_array_index(frames, i)) == LS_FRAME_OWN)
            g_free(ls_page_name_frame(page, g_ptr_array_index(frames, i)));
    }
    if (ls_frame_unrecorded_size(page->report->symbols, g_ptr_array_index(frames, 0)))
        g_ptr_array_set_size(frames, 0);
    page->style->stack(page, title, frames, ls_stack_is_cut(process->stacks, stack), notes, text);
}

static void add_reliability(LsPage *page, const LsCheck *check)
{
    g_autofree char *time = ls_format_duration(check->time);
    g_autofree char *pause = ls_format_duration(check->pause_seconds);
    g_autofree char *scanned = ls_format_size(check->bytes_scanned);
    g_autofree char *unreadable = ls_format_size(check->bytes_unreadable);
    ls_page_line(page,
                 ngettext("Checked %s, after %s: %u thread stopped for %s, %s scanned, %s unreadable.",
                          "Checked %s, after %s: %u threads stopped for %s, %s scanned, %s unreadable.",
                          check->threads_stopped),
                 ls_trigger_name(check->trigger), time, check->threads_stopped, pause, scanned, unreadable);
}

static void add_totals(LsPage *page, const LsCheck *check)
{
    guint64 n_blocks = 0;
    g_autoptr(LsTable) table = ls_table_new("lrr", (const char *[]){"", _("Size"), _("Blocks"), NULL});
    for (LsVerdict verdict = 0; verdict < LS_N_VERDICTS; verdict++) {
        /* An incomplete check must not show a row that says that nothing is lost. */
        LsAmount amount = check->totals[verdict];
        n_blocks += amount.blocks;
        if (amount.blocks || (verdict == LS_VERDICT_LOST && check->complete))
            ls_table_add_row(table, g_strdup(ls_verdict_name(verdict)), ls_format_size(amount.bytes),
                             ls_format_count(amount.blocks));
    }
    if (n_blocks)
        page->style->table(page, table);
}

void ls_page_add_check(LsPage *page, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    if (!check)
        return;
    if (check->trigger != LS_TRIGGER_CORE)
        add_reliability(page, check);
    /* Those of an incomplete check are in the warning above. */
    for (guint i = 0; (check->complete || process->problem) && i < check->blind_spots->len; i++) {
        g_autofree char *safe = ls_text_safe(g_ptr_array_index(check->blind_spots, i));
        page->style->warning(page, safe);
    }
    add_totals(page, check);
}

/* The history as a row of bars. */
static char *chart_history(const GArray *history)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    guint64 most = 1;
    for (guint i = 0; i < history->len; i++)
        most = MAX(most, g_array_index(history, LsGrowthPoint, i).bytes);
    GString *chart = g_string_new(NULL);
    guint width = MIN(history->len, MOST_CHART_POINTS);
    for (guint64 i = 1; i <= width; i++) {
        guint64 bytes = g_array_index(history, LsGrowthPoint, i * history->len / width - 1).bytes;
        guint tallest = G_N_ELEMENTS(bars) - 1;
        g_string_append(chart, bars[(guint)((double)bytes / (double)most * tallest)]);
    }
    return g_string_free(chart, FALSE);
}

static void note_parts(LsPage *page, const LsProcess *process, const GArray *parts, GPtrArray *notes)
{
    if (parts->len)
        g_ptr_array_add(notes, g_strdup(_("Its largest parts:")));
    for (guint i = 0; i < MIN(parts->len, page->style->most_rows); i++) {
        const LsGrowthPart *part = &g_array_index(parts, LsGrowthPart, i);
        g_autofree char *size = ls_format_size(part->gain.bytes),
                        *blocks = ls_format_gained(part->gain.blocks, part->type);
        g_autofree char *site = ls_page_name_site(page, process, part->stack);
        /* Translators: as in "+20 GtkButton, 12 kB, from add_buttons" */
        g_autofree char *line = g_strdup_printf(_("%s, %s, from %s"), blocks, size, site);
        g_ptr_array_add(notes, g_strconcat("  ", line, NULL));
    }
}

void ls_page_add_growth(LsPage *page, const LsProcess *process)
{
    guint shown = MIN(process->growth->len, page->style->most_leaks / 2);
    for (guint i = 0; i < shown; i++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, i);
        g_autofree char *site = ls_page_name_site(page, process, growth->stack);
        g_autofree char *finding = ls_format_growth(growth, site);
        gboolean repeats = ls_growth_repeats(growth);
        g_autofree char *title = g_strdup_printf(repeats                        ? _("Growing: %s")
                                                 : growth->pace == LS_PACE_ONCE ? _("Grew once: %s")
                                                                                : _("Grew: %s"),
                                                 finding);
        g_autofree char *rate = ls_format_size((guint64)MAX(growth->bytes_per_second, 0));
        g_autofree char *chart = chart_history(growth->history);

        g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
        if (growth->pace != LS_PACE_ONCE)
            g_ptr_array_add(notes, g_strdup_printf(_("It rises by %s a second: %s"), rate, chart));
        if (growth->held_by->len)
            ls_page_note_chain(page, process, growth->held_by, _("Held by:"), notes);
        note_parts(page, process, growth->parts, notes);
        ls_page_add_stack(
            page, process, growth->stack, title, notes,
            ls_snapshot_find_explanation(page->report->snapshot, process->status.id, growth->stack));
    }
    guint rest = process->growth->len - shown;
    if (rest)
        ls_page_line(page,
                     ngettext("%u more finding of growth is in a JSON report.",
                              "%u more findings of growth are in a JSON report.", rest),
                     rest);
}

void ls_page_add_types(LsPage *page, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    if (!check || !check->types->len ||
        (check->types->len == 1 && !g_array_index(check->types, LsTypeTotal, 0).name))
        return;
    g_autoptr(LsTable) table =
        ls_table_new("rrrl", (const char *[]){_("Size"), _("Count"), check->types_base ? _("Change") : "",
                                              _("Type"), NULL});
    for (guint i = 0; i < MIN(check->types->len, page->style->most_rows); i++) {
        const LsTypeTotal *type = &g_array_index(check->types, LsTypeTotal, i);
        double change = check->types_base ? (double)type->amount.blocks - (double)type->before.blocks : 0;
        ls_table_add_row(table, ls_format_size(type->amount.bytes), ls_format_count(type->amount.blocks),
                         ls_format_change(ls_format_count, change), ls_format_type(type->name));
    }
    g_autofree char *since =
        check->types_base
            ? g_strdup_printf(_("Live blocks by type, with the change since check %u"), check->types_base)
            : NULL;
    page->style->heading(page, 2, since ?: _("Live blocks by type"));
    page->style->table(page, table);
}

static int compare_retained(gconstpointer one, gconstpointer other)
{
    const LsRetained *a = *(LsRetained *const *)one, *b = *(LsRetained *const *)other;
    return (a->retained.bytes < b->retained.bytes) - (a->retained.bytes > b->retained.bytes);
}

static guint count_ancestors(const GArray *nodes, const LsRetained *node, guint most)
{
    guint depth = 0;
    for (; node->parent != LS_NO_PARENT && depth < most; depth++)
        node = &g_array_index(nodes, LsRetained, node->parent);
    return depth;
}

/* The largest nodes that are not too deep. None retains more than its parent, so they make a tree. */
static GPtrArray *choose_retained(const GArray *nodes, guint most)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++) {
        LsRetained *node = &g_array_index(nodes, LsRetained, i);
        if (count_ancestors(nodes, node, MOST_RETAINED_DEPTH) < MOST_RETAINED_DEPTH)
            g_ptr_array_add(chosen, node);
    }
    g_ptr_array_sort(chosen, compare_retained);
    g_ptr_array_set_size(chosen, (int)MIN(chosen->len, most));
    return chosen;
}

static void add_retained_rows(LsPage *page, const LsProcess *process, const GPtrArray *chosen, guint32 parent,
                              LsTable *table)
{
    const GArray *nodes = ls_process_last_check(process)->retained;
    for (guint i = 0; i < chosen->len; i++) {
        const LsRetained *node = g_ptr_array_index(chosen, i);
        if (node->parent != parent)
            continue;
        g_autofree char *name = name_holder(page, process, &node->holder);
        int indent = 2 * (int)count_ancestors(nodes, node, MOST_RETAINED_DEPTH);
        ls_table_add_row(table, ls_format_size(node->retained.bytes), ls_format_count(node->retained.blocks),
                         g_strdup_printf("%*s%s", indent, "", name));
        add_retained_rows(page, process, chosen, (guint32)(node - &g_array_index(nodes, LsRetained, 0)),
                          table);
    }
}

void ls_page_add_retained(LsPage *page, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    if (!check || !check->retained->len)
        return;
    g_autoptr(GPtrArray) chosen = choose_retained(check->retained, 2 * page->style->most_rows);
    g_autoptr(LsTable) table =
        ls_table_new("rrl", (const char *[]){_("Retained"), _("Blocks"), _("Holder"), NULL});
    add_retained_rows(page, process, chosen, LS_NO_PARENT, table);
    page->style->heading(page, 2, _("What would be freed with each holder"));
    page->style->table(page, table);
}
