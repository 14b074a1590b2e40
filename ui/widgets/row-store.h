/* Keeps a listing in a GtkTreeStore. Rows are updated in place, so a view keeps its selection, its open rows
 * and its scroll position. */
#pragma once

#include "widgets/row-listing.h"

#include <gtk/gtk.h>

GtkTreeStore *ls_row_store_new(void);

/* The store points into `listing` from now on. The listing before must live until this returns. */
void ls_row_store_update(GtkTreeStore *store, const LsRowListing *listing);

/* NULL while the row is being added. */
const LsRow *ls_row_store_get(GtkTreeModel *store, GtkTreeIter *iter);
