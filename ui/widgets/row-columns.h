/* The columns and tooltips of a tree view over a row store. */
#pragma once

#include "widgets/row-store.h"

/* `index` is the column's in its table's kind. */
GtkTreeViewColumn *ls_row_column_new(GtkWidget *view, const LsColumn *column, guint index);

/* The whole of a row, which may be cut short on screen; NULL for one that stands in for others. */
char *ls_row_tooltip(const LsRow *row);
