/* Finds the one site that has the largest share of something, over all the stacks that lead to it. */
#pragma once

#include "snapshot/snapshot.h"
#include "symbols/blame.h"

typedef enum {
    LS_COST_LOST, /* by the last check, indirect bytes included */
    LS_COST_POSSIBLE,
    LS_COST_FREED, /* since the heap's peak */
    LS_COST_MAPPED,
    LS_COST_EVER_MAPPED,
    LS_COST_SAMPLES, /* counted for the innermost function, whoever wrote it */
    LS_COST_ACCESSES,
} LsCostKind;

typedef struct {
    const LsFrame *site; /* NULL if there is nothing to blame */
    LsStackId stack;     /* the largest of that site's */
    guint64 cost;        /* of that site */
    guint64 total;       /* of all sites */
} LsTopSite;

LsTopSite ls_find_top_site(const LsSymbols *symbols, const LsProcess *process, const LsBlame *blame,
                           LsCostKind kind);

/* With no cost. */
LsTopSite ls_site_of_stack(const LsSymbols *symbols, const LsProcess *process, const LsBlame *blame,
                           LsStackId stack);
