/* Gives each block of a linked graph its type, where that can be known. The evidence, surest first: the class
 * that an object points to; the code that allocated it; the variable or member that points to it; its being
 * text. A type from DWARF must fit the block's size. */
#pragma once

#include "types/classes.h"
#include "types/sites.h"

/* Fills the graph's `types`, and uses up the scan's clues. `stacks` is the process's array of LsStackNode. */
void ls_find_types(LsScan *scan, const LsClasses *classes, const GArray *stacks, LsSites *sites,
                   LsSymbolizer *symbolizer);
