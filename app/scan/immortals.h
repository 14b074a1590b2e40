/* From version 3.12 on, CPython makes some objects immortal, such as interned strings. At exit it drops its
 * table of them, and frees none. They count as held by their types. */
#pragma once

#include "scan/scan.h"

typedef struct {
    guint64 address, type;
} LsImmortal;

/* By a block's first word, which is an object's count of references. From version 3.14 on, a count from 2^31
 * up has that meaning, and the top 16 bits are flags. */
static inline gboolean ls_may_be_immortal(guint64 word)
{
    return (word << 16) >> 47 == 1;
}

/* Adds a root edge for each candidate whose `type` is one. */
void ls_scan_hold_immortals(LsScan *scan, const LsImage *image, const GArray *candidates);
