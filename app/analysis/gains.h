/* What one stack has gained, and what a check's graph tells about it: whose parts its blocks are, and at what
 * pace they came. */
#pragma once

#include "scan/graph.h"
#include "snapshot/snapshot.h"
#include "symbols/blame.h"

typedef struct {
    LsStackId stack;
    LsAmount amount;
    double start, end; /* the checks before its first rise and after its last */
    GArray *history;   /* LsGrowthPoint */
    LsPace pace;       /* as far as the checks tell; ls_attribute_gains() may know better */

    /* From ls_attribute_gains(). Names are interned. */
    LsStackId owner; /* the stack of the blocks that keep these alive; its own, or 0, if there is none */
    LsObjectType type;
    gboolean is_hidden_window;
    guint64 count; /* of the blocks gained, those of that type */
    gsize site;    /* the same for stacks with one site; or 0 */
    double last_birth;
    gboolean is_toolkits;    /* its site is not the program's */
    gboolean is_incidental;  /* a library's own business, unless it is large */
    gboolean is_bookkeeping; /* no finding at all */
} LsGain;

typedef struct {
    const LsGraph *graph;
    const guint8 *verdicts;
    const LsSymbols *symbols;
    const GArray *stacks;
    const LsBlame *blame;
    /* When each of these blocks was allocated. For one that has been freed since, any later time will do. */
    void (*find_births)(const guint32 *blocks, guint count, float *births, gpointer data);
    gpointer data;
} LsGainEvidence;

/* `gains` holds pointers to LsGain, each of another stack, largest first. */
void ls_attribute_gains(const GPtrArray *gains, const LsGainEvidence *evidence);
