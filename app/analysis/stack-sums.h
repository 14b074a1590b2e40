/* Merges the buckets that share a stack, one for each thread that used it. */
#pragma once

#include "analysis/measure.h"

typedef struct {
    LsBucket bucket; /* its stack and counters only */
    gboolean has_access;
    LsAccess access;
} LsStackSum;

typedef void (*LsStackSumFunc)(const LsStackSum *sum, gpointer data);

/* Visits each stack of ls_measure_buckets() once, and returns how many there are. */
guint ls_stack_sums_visit(const LsProcess *process, LsMeasure measure, LsStackSumFunc visit, gpointer data);

void ls_bucket_add(LsBucket *sum, const LsBucket *part);
