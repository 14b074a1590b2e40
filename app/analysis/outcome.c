#include "analysis/outcome.h"

#include <glib/gi18n.h>
#include <signal.h>

LsAmount ls_process_lost(const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    return check ? ls_check_lost(check) : (LsAmount){0};
}

gboolean ls_process_is_system_tool(const LsSnapshot *snapshot, const LsProcess *process)
{
    for (guint i = 0; process->status.bystander && i < snapshot->processes->len; i++) {
        const LsProcessStatus *other = &((const LsProcess *)snapshot->processes->pdata[i])->status;
        if (other->pid != process->status.pid || !other->bystander)
            return TRUE;
    }
    return FALSE;
}

gboolean ls_process_is_growing(const LsProcess *process)
{
    guint64 bytes = 0;
    for (guint i = 0; i < process->growth->len; i++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, i);
        if (ls_growth_repeats(growth))
            return TRUE;
        bytes += growth->pace == LS_PACE_ONCE ? 0 : growth->gain.bytes;
    }
    return bytes >= LS_LARGE_GAIN;
}

gboolean ls_process_fails(const LsProcess *process, LsFailOn fail_on)
{
    const LsCheck *check = ls_process_last_check(process);
    return ls_process_lost(process).blocks ||
           (fail_on & LS_FAIL_ON_GROWTH && ls_process_is_growing(process)) ||
           (fail_on & LS_FAIL_ON_POSSIBLE && check && check->totals[LS_VERDICT_POSSIBLE].blocks);
}

gboolean ls_process_is_fully_checked(const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    if (process->problem)
        return FALSE;
    /* A child that left no block of its own has nothing to lose. */
    if (!check)
        return process->status.forked &&
               (process->status.heap.live_blocks == 0 || process->status.heap.allocations == 0);
    /* It was killed after an exec that failed, or a signal that it survived. */
    if (process->status.state == LS_PROCESS_KILLED && process->status.status == SIGKILL)
        return FALSE;
    return check->complete &&
           (ls_trigger_is_final(check->trigger) || process->status.state == LS_PROCESS_RUNNING);
}

gboolean ls_process_is_in_doubt(const LsSnapshot *snapshot, const LsProcess *process)
{
    return process->problem || (ls_snapshot_has_checks(snapshot) && !ls_process_is_fully_checked(process));
}

char *ls_process_explain_doubt(const LsSnapshot *snapshot, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    if (process->problem)
        return g_strdup(process->problem);
    if (!ls_snapshot_has_checks(snapshot))
        return g_strdup(_("Not checked for leaks: checks were off."));
    if (ls_process_is_fully_checked(process))
        return NULL;
    if (!check)
        return g_strdup(_("Not checked for leaks."));
    if (check->complete)
        return g_strdup(_("Not checked as it ended, so leaks after its last check are unknown."));

    GString *text = g_string_new(_("The check is incomplete."));
    for (guint i = 0; i < check->blind_spots->len; i++)
        g_string_append_printf(text, " %s", (const char *)g_ptr_array_index(check->blind_spots, i));
    return g_string_free(text, FALSE);
}

static int compare_suppressed(gconstpointer one, gconstpointer other)
{
    const LsSuppressed *a = one, *b = other;
    return (a->amount.bytes < b->amount.bytes) - (a->amount.bytes > b->amount.bytes);
}

GArray *ls_checks_list_suppressed(const LsCheck *const *checks, guint n_checks)
{
    GArray *rules = g_array_new(FALSE, TRUE, sizeof(LsSuppressed));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal); /* from 1 */
    for (guint i = 0; i < n_checks; i++) {
        for (guint j = 0; j < checks[i]->leaks->len; j++) {
            const LsLeak *leak = &g_array_index(checks[i]->leaks, LsLeak, j);
            if (leak->verdict != LS_VERDICT_SUPPRESSED)
                continue;
            const char *name = leak->suppression ? leak->suppression : "leakscope.h";
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, name));
            if (!place) {
                place = g_array_append_vals(rules, &(LsSuppressed){name}, 1)->len;
                g_hash_table_insert(places, (gpointer)name, GUINT_TO_POINTER(place));
            }
            ls_amount_add(&g_array_index(rules, LsSuppressed, place - 1).amount, leak->amount);
        }
    }
    g_array_sort(rules, compare_suppressed);
    return rules;
}

gboolean ls_snapshot_has_checks(const LsSnapshot *snapshot)
{
    return snapshot->leak_check && !ls_profile_is_sampled(snapshot->profile);
}

gboolean ls_snapshot_is_in_doubt(const LsSnapshot *snapshot)
{
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        if (!process->status.bystander && ls_process_is_in_doubt(snapshot, process))
            return TRUE;
    }
    return FALSE;
}

int ls_snapshot_judge(const LsSnapshot *snapshot, LsFailOn fail_on)
{
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        if (!process->status.bystander && ls_process_fails(process, fail_on))
            return LS_EXIT_LOST;
    }
    return ls_snapshot_is_in_doubt(snapshot) ? LS_EXIT_FAILED : 0;
}
