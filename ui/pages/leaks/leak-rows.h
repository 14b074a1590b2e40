/* A check's leaks as the rows of a table: the lost ones by site, and then a group each for the possibly lost
 * and the suppressed. */
#pragma once

#include "analysis.h"
#include "analysis/leak-tree.h"
#include "widgets/row-listing.h"

typedef struct {
    LsAnalysis *analysis;
    const LsCheck *check;
    LsVerdict verdict;
    LsCallRow *row;   /* the root, in a group */
    guint depth;      /* 0 for a site, 1 for its callers and so on */
    GPtrArray *leaks; /* const LsLeak, largest first */
    LsLeakSum sum;
    GPtrArray *children; /* private */
} LsLeakItem;

enum {
    LS_LEAK_COLUMN_NAME,
    LS_LEAK_COLUMN_BYTES,
    LS_LEAK_COLUMN_BLOCKS,
    LS_LEAK_COLUMN_NEW,
    LS_N_LEAK_COLUMNS
};

extern const LsTableKind ls_leak_table_kind;

/* The table's data for the analysis's last check. It is quick: the work is left for the table's thread. */
gpointer ls_leak_rows_new(LsAnalysis *analysis, const char *search);

static inline gboolean ls_leak_item_is_group(const LsLeakItem *item)
{
    return item->row->parent == NULL;
}
