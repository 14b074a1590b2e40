#include "analysis/leak-tree.h"

#include "base/text-safe.h"

static gboolean matches(const LsFunctions *functions, const LsProcess *process, const LsLeak *leak,
                        const char *filter, const guint8 *by_function)
{
    g_autoptr(GPtrArray) frames = ls_stack_frames(functions->symbols, process->stacks, leak->stack);
    return ls_text_contains(leak->type.name, filter) ||
           ls_functions_match_any(functions, by_function, frames);
}

LsCallRow *ls_leak_tree_new(LsFunctions *functions, const LsProcess *process, const LsCheck *check,
                            LsVerdict verdict, const char *filter)
{
    g_autofree guint8 *by_function =
        filter ? ls_functions_match(functions, filter, LS_FILTER_ANYWHERE) : NULL;
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(LsStackCost));
    for (guint i = 0; i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        LsStackCost cost = {leak->stack, i, ls_leak_total(leak).bytes};
        if (leak->verdict == verdict && (!filter || matches(functions, process, leak, filter, by_function)))
            g_array_append_val(costs, cost);
    }
    LsCallTreeOptions options = {.trim = LS_TRIM_TO_SITE};
    g_autoptr(LsCallTree) tree = ls_call_tree_new(functions, process->stacks, costs, &options);
    return ls_call_rows_bottom_up(tree);
}

GPtrArray *ls_leak_row_leaks(const LsCallRow *row, const LsCheck *check)
{
    g_autoptr(GArray) tags = ls_call_row_tags(row);
    GPtrArray *leaks = g_ptr_array_sized_new(tags->len);
    for (guint i = 0; i < tags->len; i++)
        g_ptr_array_add(leaks, &g_array_index(check->leaks, LsLeak, g_array_index(tags, guint32, i)));
    return leaks;
}

LsLeakSum ls_leak_row_sum(const LsCallRow *row, const LsCheck *check)
{
    g_autoptr(GPtrArray) leaks = ls_leak_row_leaks(row, check);
    LsLeakSum sum = {0};
    for (guint i = 0; i < leaks->len; i++) {
        const LsLeak *leak = g_ptr_array_index(leaks, i);
        ls_amount_add(&sum.amount, leak->amount);
        ls_amount_add(&sum.indirect, leak->indirect);
        ls_amount_add(&sum.fresh, leak->fresh);
    }
    return sum;
}
