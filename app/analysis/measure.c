#include "analysis/measure.h"

#include "base/text-safe.h"

#include <glib/gi18n.h>

const GArray *ls_measure_buckets(const LsProcess *process, LsMeasure measure)
{
    return measure == LS_MEASURE_MAPPED_BYTES ? process->mapping_buckets : process->buckets;
}

guint64 ls_measure_bucket(const LsProcess *process, LsMeasure measure, guint bucket)
{
    const LsBucket *counters = &g_array_index(ls_measure_buckets(process, measure), LsBucket, bucket);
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
        return bucket < process->accesses->len ? g_array_index(process->accesses, LsAccess, bucket).accesses
                                               : 0;
    default:
        return counters->live_bytes;
    }
}

GArray *ls_measure_costs(const LsProcess *process, LsMeasure measure, int thread)
{
    const GArray *buckets = ls_measure_buckets(process, measure);
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(LsStackCost));
    for (guint i = 0; i < buckets->len; i++) {
        const LsBucket *bucket = &g_array_index(buckets, LsBucket, i);
        LsStackCost cost = {bucket->stack, i, ls_measure_bucket(process, measure, i)};
        if (cost.cost && (thread == LS_ALL_THREADS || thread == bucket->thread))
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

char *ls_format_cost(LsMeasure measure, guint64 cost)
{
    gboolean is_bytes = measure == LS_MEASURE_LIVE_BYTES || measure == LS_MEASURE_PEAK_BYTES ||
                        measure == LS_MEASURE_ALLOCATED_BYTES || measure == LS_MEASURE_MAPPED_BYTES;
    return is_bytes ? ls_format_size(cost) : ls_format_count(cost);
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
