/* What a check keeps of its blocks' types. */
#pragma once

#include "scan/graph.h"

/* The type that some blocks share. Start with {0}. */
typedef struct {
    const LsBlockType *first;
    gboolean types_differ, places_differ, counts_differ;
} LsCommonType;

void ls_common_type_add(LsCommonType *common, const LsGraph *graph, guint32 block);

/* Has no name unless all the blocks have the same. The caller frees that. */
LsObjectType ls_common_type_get(const LsCommonType *common);

/* Fills the `type` of each of the check's leaks. */
void ls_type_leaks(const LsGraph *graph, const guint8 *verdicts, LsCheck *check);

/* Fills the check's `types`. Changes count from `base`, an earlier check, which may be NULL. */
void ls_sum_types(const LsGraph *graph, const LsCheck *base, LsCheck *check);
