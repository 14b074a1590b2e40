/* The button that narrows the Heap page: where the search looks, which thread counts, and whether libraries
 * are folded.
 *
 * Signals:
 *   "changed" (void) */
#pragma once

#include "pages/cost-tree.h"

#include <gtk/gtk.h>

#define LS_TYPE_HEAP_FILTER (ls_heap_filter_get_type())
G_DECLARE_FINAL_TYPE(LsHeapFilter, ls_heap_filter, LS, HEAP_FILTER, GtkMenuButton)

/* Offers these LsThread. NULL offers none, and so goes back to all threads. Emits nothing. */
void ls_heap_filter_set_threads(LsHeapFilter *self, const GArray *threads);

/* In a program that is all the system's, folding would leave a single function. */
void ls_heap_filter_allow_folding(LsHeapFilter *self, gboolean allowed);

/* Sets the members of `query` that the user chooses here. */
void ls_heap_filter_read(LsHeapFilter *self, LsCostQuery *query);
