#include "analysis/stack-sums.h"

void ls_bucket_add(LsBucket *sum, const LsBucket *part)
{
    sum->allocations += part->allocations;
    sum->bytes += part->bytes;
    sum->temporaries += part->temporaries;
    sum->live_bytes += part->live_bytes;
    sum->peak_bytes += part->peak_bytes;
    sum->live_blocks += part->live_blocks;
}

LsStackWalk ls_stack_walk(const LsProcess *process, LsMeasure measure)
{
    const GArray *buckets = ls_measure_buckets(process, measure);
    guint32 *first = g_new0(guint32, process->stacks->len), *next = g_new0(guint32, buckets->len + 1);
    for (guint32 bucket = buckets->len; bucket > 0; bucket--) {
        LsStackId stack = g_array_index(buckets, LsBucket, bucket - 1).stack;
        next[bucket] = first[stack];
        first[stack] = bucket;
    }
    return (LsStackWalk){.process = process, buckets, first, next};
}

gboolean ls_stack_walk_next(LsStackWalk *walk)
{
    const LsProcess *process = walk->process;
    LsStackId stack = MAX(walk->sum.bucket.stack + 1, LS_FIRST_STACK);
    while (stack < process->stacks->len && !walk->first[stack])
        stack++;
    if (stack >= process->stacks->len)
        return FALSE;
    gboolean has_access = walk->buckets == process->buckets && process->accesses->len;
    walk->sum = (LsStackSum){.bucket.stack = stack, .has_access = has_access};
    for (guint32 bucket = walk->first[stack]; bucket; bucket = walk->next[bucket]) {
        ls_bucket_add(&walk->sum.bucket, &g_array_index(walk->buckets, LsBucket, bucket - 1));
        if (has_access)
            ls_access_add(&walk->sum.access, &g_array_index(process->accesses, LsAccess, bucket - 1));
    }
    return TRUE;
}

void ls_stack_walk_clear(LsStackWalk *walk)
{
    g_free(walk->first);
    g_free(walk->next);
}
