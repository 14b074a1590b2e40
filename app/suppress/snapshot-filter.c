#include "suppress/snapshot-filter.h"

static void move_amount(LsCheck *check, LsVerdict from, LsAmount amount)
{
    check->totals[from].bytes -= MIN(amount.bytes, check->totals[from].bytes);
    check->totals[from].blocks -= MIN(amount.blocks, check->totals[from].blocks);
    ls_amount_add(&check->totals[LS_VERDICT_SUPPRESSED], amount);
}

static void suppress(LsCheck *check, LsLeak *leak, const char *rule)
{
    move_amount(check, leak->verdict, leak->amount);
    move_amount(check, leak->verdict == LS_VERDICT_LOST ? LS_VERDICT_INDIRECT : leak->verdict,
                leak->indirect);
    leak->amount = ls_leak_total(leak);
    leak->indirect = leak->fresh = (LsAmount){0};
    leak->verdict = LS_VERDICT_SUPPRESSED;
    g_free(leak->suppression);
    leak->suppression = g_strdup(rule);
}

static int compare_leaks(gconstpointer one, gconstpointer other)
{
    const LsLeak *a = one, *b = other;
    guint64 first = ls_leak_total(a).bytes, second = ls_leak_total(b).bytes;
    return a->verdict != b->verdict ? (int)a->verdict - (int)b->verdict : (first < second) - (first > second);
}

/* A check does not say which head holds an indirect block, so their list stays until no head holds any. */
static void drop_indirect_leaks(LsCheck *check)
{
    guint first = 0, end = 0;
    for (; end < check->leaks->len && g_array_index(check->leaks, LsLeak, end).verdict <= LS_VERDICT_INDIRECT;
         end++)
        first += g_array_index(check->leaks, LsLeak, end).verdict == LS_VERDICT_LOST;
    if (first < end && !check->totals[LS_VERDICT_INDIRECT].blocks)
        g_array_remove_range(check->leaks, first, end - first);
}

static LsCheck *filter_check(const LsCheck *original, const LsSymbols *symbols, const GArray *stacks,
                             LsSuppressions *suppressions)
{
    LsCheck *check = ls_check_copy(original);
    for (guint i = 0; i < check->leaks->len; i++) {
        LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->verdict != LS_VERDICT_LOST && leak->verdict != LS_VERDICT_POSSIBLE)
            continue;
        g_autoptr(GPtrArray) frames = ls_stack_frames(symbols, stacks, leak->stack);
        const char *rule = ls_suppressions_match(suppressions, symbols, frames, leak->call, leak->verdict);
        if (rule)
            suppress(check, leak, rule);
    }
    g_array_sort(check->leaks, compare_leaks);
    drop_indirect_leaks(check);
    return check;
}

LsSnapshot *ls_snapshot_with_suppressions(const LsSnapshot *snapshot, LsSuppressions *suppressions)
{
    LsSnapshot *copy = ls_snapshot_copy(snapshot);
    g_ptr_array_unref(copy->processes);
    copy->processes = g_ptr_array_new_with_free_func((GDestroyNotify)ls_process_unref);
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *original = snapshot->processes->pdata[i];
        LsProcess *process = ls_process_copy_without_checks(original);
        for (guint j = 0; j < original->checks->len; j++) {
            LsCheck *check =
                filter_check(original->checks->pdata[j], snapshot->symbols, process->stacks, suppressions);
            process->status.lost_bytes = ls_check_lost(check).bytes;
            g_ptr_array_add(process->checks, check);
        }
        g_ptr_array_add(copy->processes, process);
    }
    return copy;
}
