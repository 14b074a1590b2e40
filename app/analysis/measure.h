/* What a tree adds up: a measure turns a process's buckets into a list of stacks with costs. */
#pragma once

#include "snapshot/snapshot.h"

typedef enum {
    LS_MEASURE_LIVE_BYTES,
    LS_MEASURE_PEAK_BYTES,
    LS_MEASURE_ALLOCATED_BYTES,
    LS_MEASURE_ALLOCATIONS,
    LS_MEASURE_TEMPORARIES,
    LS_MEASURE_SAMPLES,
    LS_MEASURE_ACCESSES,
    LS_MEASURE_MAPPED_BYTES, /* live, in the program's own anonymous mappings */
    LS_N_MEASURES,
} LsMeasure;

enum { LS_ALL_THREADS = -1 };

typedef struct {
    LsStackId stack;
    guint32 tag; /* for the caller's use; ls_measure_costs() puts the bucket's index here */
    guint64 cost;
} LsStackCost;

/* An LsStackCost for each bucket with any cost. `thread` is an index into the threads, or LS_ALL_THREADS. */
GArray *ls_measure_costs(const LsProcess *process, LsMeasure measure, int thread);

/* The buckets that a measure reads, and the cost of one of them. */
const GArray *ls_measure_buckets(const LsProcess *process, LsMeasure measure);
guint64 ls_measure_bucket(const LsProcess *process, LsMeasure measure, guint bucket);

/* Whether a run with that profile records it. */
gboolean ls_measure_applies(LsMeasure measure, LsProfile profile);

/* A size or a count, as the measure needs. */
char *ls_format_cost(LsMeasure measure, guint64 cost);

/* Translated, such as "Bytes at the peak". */
const char *ls_measure_name(LsMeasure measure);
