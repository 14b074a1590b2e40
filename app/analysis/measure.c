#include "analysis/measure.h"

#include "base/text-safe.h"

#include <glib/gi18n.h>

const GArray *ls_measure_sites(const LsProcess *process, LsMeasure measure)
{
    return measure == LS_MEASURE_MAPPED_BYTES ? process->mapping_sites : process->sites;
}

guint64 ls_measure_site(const LsProcess *process, LsMeasure measure, guint site)
{
    const LsSite *counters = &g_array_index(ls_measure_sites(process, measure), LsSite, site);
    switch (measure) {
    case LS_MEASURE_PEAK_BYTES:
        return counters->peak_bytes;
    case LS_MEASURE_ALLOCATED_BYTES:
        return counters->bytes;
    case LS_MEASURE_ALLOCATIONS:
    case LS_MEASURE_SAMPLES: /* the two share a field */
        return counters->allocations;
    case LS_MEASURE_TEMPORARIES:
        return counters->temporaries;
    case LS_MEASURE_ACCESSES:
        return site < process->accesses->len ? g_array_index(process->accesses, LsAccess, site).accesses : 0;
    default:
        return counters->live_bytes;
    }
}

GArray *ls_measure_costs(const LsProcess *process, LsMeasure measure, int thread)
{
    const GArray *sites = ls_measure_sites(process, measure);
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(LsStackCost));
    for (guint i = 0; i < sites->len; i++) {
        const LsSite *site = &g_array_index(sites, LsSite, i);
        LsStackCost cost = {site->stack, i, ls_measure_site(process, measure, i)};
        if (cost.cost && (thread == LS_ALL_THREADS || thread == site->thread))
            g_array_append_val(costs, cost);
    }
    return costs;
}

gboolean ls_measure_applies(LsMeasure measure, LsProfile profile)
{
    if (measure == LS_MEASURE_ACCESSES)
        return profile == LS_PROFILE_ACCESS;
    return (measure == LS_MEASURE_SAMPLES) == ls_profile_is_sampled(profile);
}

gboolean ls_measure_is_bytes(LsMeasure measure)
{
    return measure == LS_MEASURE_LIVE_BYTES || measure == LS_MEASURE_PEAK_BYTES ||
           measure == LS_MEASURE_ALLOCATED_BYTES || measure == LS_MEASURE_MAPPED_BYTES;
}

char *ls_format_cost(LsMeasure measure, guint64 cost)
{
    return ls_measure_is_bytes(measure) ? ls_format_size(cost) : ls_format_count(cost);
}

const char *ls_measure_name(LsMeasure measure)
{
    static const char *const names[LS_N_MEASURES] = {
        N_("Live bytes"),  N_("Bytes at the peak"),     N_("Bytes ever allocated"),
        N_("Allocations"), N_("Temporary allocations"), N_("Samples"),
        N_("Accesses"),    N_("Mapped bytes"),
    };
    return _(names[measure]);
}
