/* Finds which of many address ranges covers an address. Ranges may nest and overlap. */
#pragma once

#include <glib.h>

GArray *ls_range_index_new(void);

/* `end` is exclusive, and `value` is not NULL. */
void ls_range_index_add(GArray *index, guint64 start, guint64 end, gconstpointer value);

/* Call between the last addition and the first look-up. */
void ls_range_index_seal(GArray *index);

/* The value of the covering range that starts last, or NULL. Among ranges with one start, `prefer` (which may
 * be NULL) sorts the best value first; on a tie the one that was added first wins. */
gpointer ls_range_index_find(const GArray *index, guint64 address, GCompareFunc prefer);

/* The values of all the ranges that ls_range_index_find() chooses from. */
GPtrArray *ls_range_index_find_all(const GArray *index, guint64 address);

/* For any array whose elements begin with an address, and are in that order. */
guint ls_count_starts_up_to(const GArray *array, guint64 address);
