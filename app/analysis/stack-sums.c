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

guint ls_stack_sums_visit(const LsProcess *process, LsMeasure measure, LsStackSumFunc visit, gpointer data)
{
    const GArray *buckets = ls_measure_buckets(process, measure);
    gboolean has_access = buckets == process->buckets && process->accesses->len;

    /* A list of buckets for each stack. Buckets count from 1 here, so that 0 ends a list. */
    g_autofree guint32 *first = g_new0(guint32, process->stacks->len);
    g_autofree guint32 *next = g_new0(guint32, buckets->len + 1);
    for (guint32 bucket = buckets->len; bucket > 0; bucket--) {
        LsStackId stack = g_array_index(buckets, LsBucket, bucket - 1).stack;
        next[bucket] = first[stack];
        first[stack] = bucket;
    }

    guint n_stacks = 0;
    for (LsStackId stack = LS_FIRST_STACK; stack < process->stacks->len; stack++) {
        if (!first[stack])
            continue;
        LsStackSum sum = {.bucket.stack = stack, .has_access = has_access};
        for (guint32 bucket = first[stack]; bucket; bucket = next[bucket]) {
            ls_bucket_add(&sum.bucket, &g_array_index(buckets, LsBucket, bucket - 1));
            if (has_access)
                ls_access_add(&sum.access, &g_array_index(process->accesses, LsAccess, bucket - 1));
        }
        visit(&sum, data);
        n_stacks++;
    }
    return n_stacks;
}
