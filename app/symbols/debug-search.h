/* Finds the files that hold debug information apart from their module. */
#pragma once

#include "symbols/object-file.h"

typedef struct LsDebugSearch LsDebugSearch;

/* `folders`, which may be NULL, are searched before the system's, and at any depth. */
LsDebugSearch *ls_debug_search_new(const char *const *folders);
void ls_debug_search_free(LsDebugSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsDebugSearch, ls_debug_search_free)

/* A debug file, or an unstripped copy of the module, with this build id; or NULL. */
LsElfFile *ls_debug_search_by_build_id(LsDebugSearch *search, const char *build_id);

/* The file that the debug link of the module at `path` names, if its build id or checksum fits; or NULL. */
LsElfFile *ls_debug_search_by_link(LsDebugSearch *search, const char *path, const char *build_id,
                                   const LsObjectFile *object);

/* The package of the split DWARF of the module at `path`: its name with ".dwp" added, beside it or at the top
 * of one of the folders; or NULL. */
LsElfFile *ls_debug_search_package(LsDebugSearch *search, const char *path);

/* The file into which dwz moved what several modules share; or NULL. `name` may be relative to `referrer`. */
LsElfFile *ls_debug_search_shared(LsDebugSearch *search, const LsElfFile *referrer, const char *name,
                                  const char *build_id);
