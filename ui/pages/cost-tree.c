#include "pages/cost-tree.h"

#include "analysis/measure.h"
#include "analysis/timeline-bands.h"
#include "base/shared.h"
#include "base/text-safe.h"

static LsCostTree *build(LsAnalysis *analysis, const GArray *stack_costs, const LsCostQuery *query,
                         LsTrim trim)
{
    LsCallTreeOptions options = {trim, query->fold_libraries, query->filter, query->filter_field};
    LsCostTree *costs = g_atomic_rc_box_new0(LsCostTree);
    costs->analysis = ls_analysis_ref(analysis);
    costs->query = *query;
    costs->query.filter = g_strdup(query->filter);
    costs->tree = ls_call_tree_new(analysis->functions, analysis->process->stacks, stack_costs, &options);
    costs->matching = ls_call_tree_total(costs->tree);
    if (!*query->filter)
        return costs;

    costs->matches = ls_functions_match(analysis->functions, query->filter, query->filter_field);
    if (query->keep_others) {
        options.filter = NULL;
        ls_call_tree_unref(costs->tree);
        costs->tree = ls_call_tree_new(analysis->functions, analysis->process->stacks, stack_costs, &options);
    }
    return costs;
}

LsCostTree *ls_cost_tree_new(LsAnalysis *analysis, const LsCostQuery *query)
{
    g_autoptr(GArray) stack_costs = ls_measure_costs(analysis->process, query->measure, query->thread);
    for (guint i = 0; i < stack_costs->len; i++) {
        LsStackCost *cost = &g_array_index(stack_costs, LsStackCost, i);
        cost->tag = cost->stack;
    }
    LsTrim trim = query->fold_libraries ? LS_TRIM_TO_SITE : LS_TRIM_WRAPPERS;
    LsCostTree *costs =
        build(analysis, stack_costs, query, query->measure == LS_MEASURE_SAMPLES ? LS_TRIM_NOTHING : trim);
    for (guint i = 0; i < ls_measure_buckets(analysis->process, query->measure)->len; i++)
        costs->whole += ls_measure_bucket(analysis->process, query->measure, i);
    return costs;
}

LsCostTree *ls_cost_tree_new_for_span(LsAnalysis *analysis, double from, double to, const char *filter,
                                      LsAmount *sum)
{
    g_autoptr(GArray) stack_costs = ls_cohort_costs(analysis->process, from, to, sum);
    LsCostQuery query = {.measure = LS_MEASURE_LIVE_BYTES, .filter = (char *)filter};
    LsCostTree *costs = build(analysis, stack_costs, &query, LS_TRIM_TO_SITE);
    costs->whole = sum->bytes;
    return costs;
}

gboolean ls_cost_tree_answers(const LsCostTree *costs, const LsAnalysis *analysis, const LsCostQuery *query)
{
    const LsCostQuery *own = &costs->query;
    return costs->analysis == analysis && own->measure == query->measure && own->thread == query->thread &&
           own->fold_libraries == query->fold_libraries && g_str_equal(own->filter, query->filter) &&
           (!*own->filter ||
            (own->filter_field == query->filter_field && own->keep_others == query->keep_others));
}

static void clear_costs(gpointer data)
{
    LsCostTree *costs = data;
    ls_call_tree_unref(costs->tree);
    ls_analysis_unref(costs->analysis);
    g_free(costs->query.filter);
    g_free(costs->matches);
}

LS_DEFINE_REF_AND_UNREF(LsCostTree, ls_cost_tree, clear_costs)

char *ls_cost_tree_format(const LsCostTree *costs, guint64 cost)
{
    if (costs->query.measure == LS_MEASURE_SAMPLES)
        return ls_format_duration((double)cost / MAX(costs->analysis->snapshot->rate, 1));
    return ls_format_cost(costs->query.measure, cost);
}
