/* Finds the one site that has the largest share of something, over all the stacks that lead to it. */
#pragma once

#include "snapshot/snapshot.h"
#include "symbols/blame.h"

typedef enum {
    LS_CHARGE_LOST, /* by the last check, indirect bytes included */
    LS_CHARGE_POSSIBLE,
    LS_CHARGE_GROWTH,
    LS_CHARGE_FREED, /* since the heap's peak */
    LS_CHARGE_MAPPED,
    LS_CHARGE_EVER_MAPPED,
    LS_CHARGE_SAMPLES, /* counted for the innermost function, whoever wrote it */
    LS_CHARGE_ACCESSES,
} LsCharge;

typedef struct {
    const LsFrame *site; /* NULL if there is nothing to blame */
    LsStackId stack;     /* the largest of that site's */
    guint64 cost;        /* of that site */
    guint64 total;       /* of all sites */
} LsCulprit;

LsCulprit ls_find_culprit(const LsSymbols *symbols, const LsProcess *process, const LsBlame *blame,
                          LsCharge charge);
