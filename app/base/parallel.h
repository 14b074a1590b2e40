/* Spreads a loop over very many items across the cores. */
#pragma once

#include <glib.h>

typedef void (*LsRangeFunc)(guint32 first, guint32 end, gpointer data);

/* Cuts the items from `first` up to `end` into parts, and returns when all are done. A few items are one
 * part, on the calling thread. */
void ls_parallel_for(guint32 first, guint32 end, LsRangeFunc work, gpointer data);

/* Starts `work`, whose time goes with that many items, and returns the thread to pass to
 * ls_parallel_finish(). For a few items, it does the work at once and returns NULL. */
GThread *ls_parallel_start(guint64 n_items, GThreadFunc work, gpointer data);
void ls_parallel_finish(GThread *thread);
