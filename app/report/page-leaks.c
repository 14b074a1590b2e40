/* The run's one list of leaks, and what it leaves out: suppressed blocks and those of system tools. */
#include "analysis/leak-groups.h"
#include "analysis/outcome.h"
#include "report/page.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

/* In characters. */
enum { LONGEST_COMMAND = 40 };

/* As many of the strings as the style has room for, and at least one. */
static char *join_some(LsPage *page, const GPtrArray *names, const char *separator)
{
    GString *text = g_string_new(names->pdata[0]);
    for (guint i = 1; i < names->len; i++) {
        gboolean fits = text->len + strlen(names->pdata[i]) <= page->style->longest_list;
        g_string_append_printf(text, "%s%s", separator, fits ? (const char *)names->pdata[i] : "...");
        if (!fits)
            break;
    }
    return g_string_free(text, FALSE);
}

static char *name_with_arguments(const LsProcess *process)
{
    g_autofree char *program = ls_format_program(process);
    char *const *command = ls_process_command(process);
    g_autofree char *arguments = ls_format_command(command && *command ? command + 1 : NULL);
    g_autofree char *whole = g_strchomp(g_strjoin(" ", program, arguments, NULL));
    return ls_text_shorten(whole, LONGEST_COMMAND);
}

/* "test_parse, 3 × test_print" */
static char *list_processes(LsPage *page, const GPtrArray *processes, char *(*name_of)(const LsProcess *))
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < processes->len; i++) {
        char *name = name_of(processes->pdata[i]);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
        if (!count)
            g_ptr_array_add(names, g_strdup(name));
        g_hash_table_insert(counts, name, GUINT_TO_POINTER(count + 1));
    }
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = names->pdata[i];
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
        names->pdata[i] = count > 1 ? g_strdup_printf("%u × %s", count, name) : g_strdup(name);
    }
    return join_some(page, names, ", ");
}

static void note_blocks(const LsLeak *leak, GPtrArray *notes)
{
    char *references = ls_format_references(leak);
    if (references)
        g_ptr_array_add(notes, references);
    if (leak->indirect.blocks) {
        g_autofree char *indirect = ls_format_amount(leak->indirect);
        g_ptr_array_add(notes, g_strdup_printf(_("Lost with it: %s."), indirect));
    }
    if (leak->fresh.blocks) {
        g_autofree char *fresh = ls_format_amount(leak->fresh);
        g_ptr_array_add(notes, g_strdup_printf(_("New since the previous check: %s."), fresh));
    }
    if (leak->is_weakly_held)
        g_ptr_array_add(notes, g_strdup(ls_explain_weak_hold()));
    if (leak->unloaded_holder)
        g_ptr_array_add(notes, ls_explain_unloaded_holder(leak));
    if (leak->suppression) {
        g_autofree char *rule = ls_text_safe(leak->suppression);
        g_ptr_array_add(notes, g_strdup_printf(_("Suppressed by the rule %s."), rule));
    }
}

static void note_holders(LsPage *page, const LsProcess *process, const LsLeak *leak, GPtrArray *notes)
{
    const LsCheck *check = ls_process_last_check(process);
    const LsChain *chain = check ? ls_check_find_chain(check, leak->stack) : NULL;
    const GArray *cycle = ls_check_find_cycle(check, leak);
    g_autofree char *members = cycle ? ls_format_cycle(cycle) : NULL;
    if (members)
        g_ptr_array_add(notes, g_strdup_printf(_("A cycle: %s"), members));
    else if (cycle)
        ls_page_note_chain(page, process, cycle, _("A cycle, whose last block points back at its first:"),
                           notes);
    else if (chain && leak->verdict == LS_VERDICT_POSSIBLE && !leak->is_weakly_held)
        ls_page_note_chain(page, process, chain->steps, _("Held by:"), notes);
}

static void note_stacks(LsPage *page, const LsLeakGroup *group, GPtrArray *notes)
{
    const LsReport *report = page->report;
    g_autoptr(GPtrArray) callers = ls_leak_group_list_other_callers(
        group, report->symbols, report->functions->blame, page->style->most_rows);
    if (!callers->len)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < callers->len; i++)
        g_ptr_array_add(names, ls_page_name_frame(page, callers->pdata[i]));
    g_autofree char *list = join_some(page, names, ", "), *count = ls_format_count(group->n_stacks - 1);
    g_ptr_array_add(notes,
                    g_strdup_printf(ngettext("%s more stack leads here, through: %s",
                                             "%s more stacks lead here, through: %s", group->n_stacks - 1),
                                    count, list));
}

static void note_processes(LsPage *page, const LsLeakGroup *group, GPtrArray *notes)
{
    guint count = group->processes->len;
    g_autofree char *list = list_processes(page, group->processes, name_with_arguments);
    g_ptr_array_add(notes, count == 1
                               ? g_strdup_printf(_("In process %d: %s"), group->process->status.pid, list)
                               : g_strdup_printf(ngettext("In %u process: %s", "In %u processes: %s", count),
                                                 count, list));
}

static GPtrArray *list_notes(LsPage *page, const LsProcess *process, const LsLeak *leak)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    if (leak->contents && page->style->shows_contents) {
        g_autofree char *safe = ls_text_safe(leak->contents);
        g_ptr_array_add(notes, g_strdup_printf(_("Contents of one block: %s"), safe));
    }
    note_blocks(leak, notes);
    note_holders(page, process, leak, notes);
    return notes;
}

static char *make_title(LsPage *page, const LsProcess *process, const LsLeak *leak)
{
    const LsFrame *frame = ls_functions_site(page->report->functions, process->stacks, leak->stack);
    g_autofree char *site =
        ls_frame_unrecorded_size(page->report->symbols, frame) ? NULL : ls_page_name_frame(page, frame);
    return ls_format_leak_title(leak, site);
}

void ls_page_add_leak(LsPage *page, const LsProcess *process, const LsLeak *leak)
{
    g_autofree char *title = make_title(page, process, leak);
    g_autoptr(GPtrArray) notes = list_notes(page, process, leak);
    ls_page_add_stack(page, process, leak->stack, title, notes,
                      ls_snapshot_find_leak_explanation(page->report->snapshot, process, leak));
}

/* `explanation` may be NULL. */
static void add_group(LsPage *page, const LsLeakGroup *group, const LsExplanation *explanation)
{
    gboolean with_stack = explanation || !page->is_full;
    g_autofree char *title = make_title(page, group->process, &group->sum);
    g_autoptr(GPtrArray) notes = list_notes(page, group->process, &group->sum);
    if (with_stack)
        note_stacks(page, group, notes);
    if (page->report->snapshot->processes->len > 1)
        note_processes(page, group, notes);
    if (with_stack) {
        ls_page_add_stack(page, group->process, group->sum.stack, title, notes, explanation);
        return;
    }
    page->style->line(page, title);
    for (guint i = 0; i < notes->len; i++)
        ls_page_line(page, "  %s", (const char *)notes->pdata[i]);
}

gboolean ls_page_add_leaks(LsPage *page)
{
    const LsReport *report = page->report;
    g_autoptr(GArray) groups = ls_group_leaks(report->snapshot, report->functions->blame);
    LsAmount rest[LS_N_VERDICTS] = {{0}};
    guint n_rest[LS_N_VERDICTS] = {0};
    gboolean lacks_stacks = FALSE;
    for (guint i = 0; i < groups->len; i++) {
        const LsLeakGroup *group = &g_array_index(groups, LsLeakGroup, i);
        const LsExplanation *explanation =
            ls_snapshot_find_leak_explanation(report->snapshot, group->process, &group->sum);
        lacks_stacks |= !explanation && group->site && (page->is_full || i >= page->style->most_leaks);
        if (i < page->style->most_leaks || explanation) {
            add_group(page, group, explanation);
        } else {
            ls_amount_add(&rest[group->sum.verdict], ls_leak_total(&group->sum));
            n_rest[group->sum.verdict]++;
        }
    }
    for (LsVerdict verdict = 0; verdict < LS_N_VERDICTS; verdict++) {
        g_autofree char *amount = ls_format_amount(rest[verdict]), *count = ls_format_count(n_rest[verdict]);
        if (n_rest[verdict])
            ls_page_line(page,
                         ngettext("%s: %s from %s more site.", "%s: %s from %s more sites.", n_rest[verdict]),
                         ls_verdict_name(verdict), amount, count);
    }
    if (lacks_stacks)
        page->style->line(page, page->style->exhaustive
                                    ? _("A JSON report has every stack.")
                                    : _("For the other stacks, save an HTML or JSON report."));
    return groups->len > 0;
}

static GArray *list_suppressed(const LsSnapshot *snapshot)
{
    g_autoptr(GPtrArray) checks = g_ptr_array_new();
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = snapshot->processes->pdata[i];
        if (ls_process_last_check(process) && !ls_process_is_system_tool(snapshot, process))
            g_ptr_array_add(checks, (gpointer)ls_process_last_check(process));
    }
    return ls_checks_list_suppressed((const LsCheck *const *)checks->pdata, checks->len);
}

void ls_page_add_suppressed(LsPage *page, gboolean in_one_line)
{
    g_autoptr(GArray) rules = list_suppressed(page->report->snapshot);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(LsTable) table = ls_table_new("rrl", (const char *[]){_("Size"), _("Blocks"), _("Rule"), NULL});
    for (guint i = 0; i < MIN(rules->len, page->style->most_rows); i++) {
        const LsSuppressed *rule = &g_array_index(rules, LsSuppressed, i);
        g_ptr_array_add(names, ls_text_safe(rule->name));
        ls_table_add_row(table, ls_format_size(rule->amount.bytes), ls_format_count(rule->amount.blocks),
                         ls_text_safe(rule->name));
    }
    if (rules->len && in_one_line) {
        g_autofree char *list = join_some(page, names, "; ");
        ls_page_line(page, _("Suppressed by: %s"), list);
    } else if (rules->len) {
        page->style->heading(page, 2, ls_verdict_name(LS_VERDICT_SUPPRESSED));
        page->style->table(page, table);
    }
}

void ls_page_add_system_tools(LsPage *page)
{
    const LsSnapshot *snapshot = page->report->snapshot;
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    LsAmount lost = {0};
    for (guint i = 0; i < snapshot->processes->len; i++) {
        LsProcess *process = snapshot->processes->pdata[i];
        /* Also one whose leaks are listed. The section of a lone process says as much. */
        if (process->status.bystander && snapshot->processes->len > 1 && ls_process_lost(process).blocks) {
            ls_amount_add(&lost, ls_process_lost(process));
            g_ptr_array_add(tools, process);
        }
    }
    if (!tools->len)
        return;
    g_autofree char *size = ls_format_size(lost.bytes),
                    *list = list_processes(page, tools, ls_format_program);
    ls_page_line(page, _("System tools lost %s, which does not set the exit status: %s"), size, list);
}
