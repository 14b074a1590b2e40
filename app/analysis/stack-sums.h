/* Merges the buckets that share a stack, one for each thread that used it. */
#pragma once

#include "analysis/measure.h"

typedef struct {
    LsBucket bucket; /* its stack and counters only */
    gboolean has_access;
    LsAccess access;
} LsStackSum;

/* Goes through each stack of ls_measure_buckets() once. */
typedef struct {
    LsStackSum sum;

    /* private */
    const LsProcess *process;
    const GArray *buckets;
    guint32 *first, *next; /* a list of buckets for each stack; they count from 1, so that 0 ends a list */
} LsStackWalk;

LsStackWalk ls_stack_walk(const LsProcess *process, LsMeasure measure);
gboolean ls_stack_walk_next(LsStackWalk *walk);
void ls_stack_walk_clear(LsStackWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LsStackWalk, ls_stack_walk_clear)

void ls_bucket_add(LsBucket *sum, const LsBucket *part);
