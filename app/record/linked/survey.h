/* Reads from a program's file whether it has an allocator linked in, and whether all calls of it can be seen.
 */
#pragma once

#include "arch/detour.h"
#include "record/linked/linked-allocator.h"
#include "symbols/debug-search.h"

/* NULL if there is no sign of one. `path` leads to a separate debug file. */
LsLinkedAllocator *ls_survey_program(const LsElfFile *file, const char *path, LsDebugSearch *search);
void ls_linked_allocator_free(LsLinkedAllocator *allocator);
