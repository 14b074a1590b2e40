#include "pages/leaks/check-words.h"

#include "analysis/outcome.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

static void explain_no_check(LsEmptyState *empty, const LsProcess *process, gboolean live)
{
    if (process->problem) {
        ls_empty_state_set(empty, "dialog-warning-symbolic", _("This process could not be checked"),
                           _("The line above gives the reason."));
        return;
    }
    const char *reason = _("It ended before it could be checked.");
    if (live)
        reason = _("Use the program for a while, and then check. It carries on afterwards, and is checked "
                   "once more when it ends.");
    else if (process->status.state == LS_PROCESS_RUNNING)
        reason = _("This capture was saved before the first check.");
    else if (process->status.state == LS_PROCESS_DETACHED)
        reason = _("It was detached before the first check.");
    else if (process->status.state == LS_PROCESS_KILLED)
        reason = _("It was killed in a way that leaves no time for a check. The other pages show its heap up "
                   "to that moment.");
    ls_empty_state_set(empty, "edit-find-symbolic", live ? _("Not checked yet") : _("Not checked"), reason);
}

static void explain_clean_check(LsEmptyState *empty, const LsCheck *check)
{
    guint64 blocks = 0;
    for (LsVerdict verdict = 0; verdict < LS_N_VERDICTS; verdict++)
        blocks += check->totals[verdict].blocks;
    g_autofree char *count = ls_format_count(blocks);
    g_autofree char *text = g_strdup_printf(ngettext("%s block was examined. If the program grows all the "
                                                     "same, the Growth page shows what holds the memory.",
                                                     "%s blocks were examined. If the program grows all the "
                                                     "same, the Growth page shows what holds the memory.",
                                                     blocks),
                                            count);
    if (blocks == 0)
        ls_empty_state_set(empty, "emblem-ok-symbolic", _("No leaks"), _("No block was left allocated."));
    else
        ls_empty_state_set(empty, "emblem-ok-symbolic", _("No leaks"), text);
}

void ls_explain_no_leaks(LsEmptyState *empty, const LsAnalysis *analysis, gboolean live)
{
    const LsCheck *check = ls_process_last_check(analysis->process);
    if (check && check->complete && ls_process_is_growing(analysis->process)) {
        ls_empty_state_set(empty, "dialog-warning-symbolic", _("Memory has piled up"),
                           _("None of it is lost, but what is never let go costs as much."));
        ls_empty_state_set_action(empty, _("Show What Is Growing"), "win.growth");
        return;
    }
    if (!check)
        explain_no_check(empty, analysis->process, live);
    else if (check->complete)
        explain_clean_check(empty, check);
    else
        ls_empty_state_set(empty, "dialog-warning-symbolic", _("The check is incomplete"),
                           _("It could not see everything, so there may be leaks that it did not find."));
    ls_empty_state_set_action(empty, check ? _("Check Again") : _("Check for Leaks"),
                              live ? "win.check" : NULL);
}

char *ls_describe_totals(const LsCheck *check)
{
    GString *text = g_string_new(NULL);
    for (LsVerdict verdict = 0; verdict < LS_N_VERDICTS; verdict++) {
        if (verdict != LS_VERDICT_LOST && check->totals[verdict].blocks == 0)
            continue;
        g_autofree char *amount = check->totals[verdict].blocks > 0 ? ls_format_amount(check->totals[verdict])
                                                                    : g_strdup(_("none found"));
        g_autoptr(GString) part = g_string_new(NULL);
        /* Translators: as in "Reachable: 1.2 MB in 3 blocks" */
        g_string_printf(part, _("%s: %s"), ls_verdict_name(verdict), amount);
        g_string_replace(part, " ", "\u00a0", 0);
        g_string_append_printf(text, text->len > 0 ? "\u00a0· %s" : "%s", part->str);
    }
    return g_string_free(text, FALSE);
}

char *ls_describe_reliability(const LsCheck *check)
{
    g_autofree char *time = ls_format_duration(check->time);
    g_autofree char *pause = ls_format_duration(check->pause_seconds);
    g_autofree char *scanned = ls_format_size(check->bytes_scanned);
    g_autofree char *unreadable = ls_format_size(check->bytes_unreadable);
    /* Translators: as in "Check 2 (at exit), 1:05 into the run, stopped 4 threads for 3 ms and scanned 18 MB;
     * 0 bytes could not be read." */
    return g_strdup_printf(
        ngettext(
            "Check %u (%s), %s into the run, stopped %u thread for %s and scanned %s; %s could not be read.",
            "Check %u (%s), %s into the run, stopped %u threads for %s and scanned %s; %s could not be read.",
            check->threads_stopped),
        check->number, ls_trigger_name(check->trigger), time, check->threads_stopped, pause, scanned,
        unreadable);
}

char *ls_describe_blind_spots(const LsCheck *check)
{
    if (check->blind_spots->len == 0)
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < check->blind_spots->len; i++) {
        g_autofree char *sentence = ls_text_safe(g_ptr_array_index(check->blind_spots, i));
        g_string_append_printf(text, i > 0 ? "\n%s" : "%s", sentence);
    }
    return g_string_free(text, FALSE);
}

static char *describe_amount(const LsLeak *leak)
{
    g_autofree char *amount = ls_format_leak(leak);
    g_autofree char *indirect = ls_format_amount(leak->indirect);
    g_autofree char *rule = ls_text_safe(leak->suppression);
    if (leak->is_weakly_held)
        return g_strdup_printf(_("Possibly lost: %s. %s"), amount, ls_explain_weak_hold());
    if (leak->verdict == LS_VERDICT_POSSIBLE)
        return g_strdup_printf(_("Possibly lost: %s, pointed to only in the middle."), amount);
    if (leak->suppression)
        return g_strdup_printf(_("Suppressed by “%s”: %s."), rule, amount);
    if (leak->verdict == LS_VERDICT_SUPPRESSED)
        return g_strdup_printf(_("Suppressed: %s."), amount);
    if (leak->indirect.blocks > 0)
        return g_strdup_printf(_("Lost: %s, and indirectly %s."), amount, indirect);
    return g_strdup_printf(_("Lost: %s."), amount);
}

char *ls_describe_leak(const LsLeak *leak)
{
    g_autofree char *amount = describe_amount(leak);
    g_autofree char *cause = leak->unloaded_holder ? ls_explain_unloaded_holder(leak) : NULL;
    g_autofree char *references = ls_format_references(leak);
    g_autofree char *members = leak->cycle ? ls_format_cycle(leak->cycle) : NULL;
    g_autofree char *cycle = members ? g_strdup_printf(_("A cycle: %s"), members) : NULL;
    const char *const sentences[] = {references, cause, cycle};
    GString *text = g_string_new(amount);
    for (gsize i = 0; i < G_N_ELEMENTS(sentences); i++) {
        if (sentences[i])
            g_string_append_printf(text, " %s", sentences[i]);
    }
    return g_string_free(text, FALSE);
}
