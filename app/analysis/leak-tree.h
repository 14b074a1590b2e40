/* A check's leaks as rows: one for each site's function, largest first, opening into its callers. A row's
 * `total` is in bytes, and counts indirectly lost ones under their head. */
#pragma once

#include "analysis/call-rows.h"

/* The root of the leaks with one verdict. `filter`, as in LsCallTreeOptions, may be NULL. */
LsCallRow *ls_leak_tree_new(LsFunctions *functions, const LsProcess *process, const LsCheck *check,
                            LsVerdict verdict, const char *filter);

/* The const LsLeak pointers that pass through a row of that check's tree, largest first. */
GPtrArray *ls_leak_row_leaks(const LsCallRow *row, const LsCheck *check);

typedef struct {
    LsAmount amount;
    LsAmount indirect;
    LsAmount fresh;
} LsLeakSum;

LsLeakSum ls_leak_row_sum(const LsCallRow *row, const LsCheck *check);
