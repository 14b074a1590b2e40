/* Unwinds the blocked threads of a running process, whose modules come and go. */
#pragma once

#include "process/unwinder.h"
#include "record/code-map.h"

typedef struct {
    GArray *modules; /* LsMappedModule; NULL before the first stack */
    LsUnwindTables *tables;
    GHashTable *generated_pages; /* pages of generated code, so that each causes only one new listing */
} LsBlockedStacks;

void ls_blocked_stacks_clear(LsBlockedStacks *stacks);

/* Returns an array of return addresses, innermost first. It tells `code` of their modules, as the helper
 * announces only those that it has met. */
GArray *ls_blocked_stacks_unwind(LsBlockedStacks *stacks, const LsStackCopy *copy, guint max_depth,
                                 LsCodeMap *code, gboolean *is_whole);
