/* Finds pointers that are not aligned, as in packed structs. */
#pragma once

#include "scan/block-list.h"

typedef struct {
    guint64 source; /* where it lies */
    guint64 address;
} LsUnalignedWord;

/* Sets `found` to the LsUnalignedWord that lie wholly within `words` and may point into a block, in order.
 * `source` is the address of the first word. */
void ls_find_unaligned(const LsBlockList *list, guint64 source, const guint64 *words, gsize count,
                       GArray *found);
