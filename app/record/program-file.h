/* Finds the file that a command names, and tells whether the helper can watch it. */
#pragma once

#include "record/linked/linked-allocator.h"

/* Looks `name` up as execvp would from `directory`, with `search_path` as PATH (NULL for the default).
 * Returns an absolute path, or fails with LS_ERROR_PROGRAM_NOT_FOUND or LS_ERROR_PROGRAM_NOT_RUNNABLE. */
char *ls_program_find(const char *name, const char *directory, const char *search_path, GError **error);

/* Follows "#!" lines. Fails with LS_ERROR_PROGRAM_UNSUPPORTED for a static, setuid, 32-bit or sanitizer-built
 * program, for one with another C library, and, given `allocators`, for one that exports a malloc whose calls
 * cannot be recorded; and with LS_ERROR_PROGRAM_NOT_RUNNABLE if its interpreter is missing. */
gboolean ls_program_inspect(const char *path, LsLinkedAllocators *allocators, GError **error);

/* Goes by the functions that it imports. TRUE for a script. */
gboolean ls_program_may_start_others(const char *path);
