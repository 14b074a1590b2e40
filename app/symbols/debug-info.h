/* Source files, lines and inlined calls, from DWARF. Only the units that are asked about get parsed.
 * Any thread may ask. */
#pragma once

#include "symbols/debug-search.h"
#include "symbols/symbols.h"

typedef struct LsDebugInfo LsDebugInfo;

/* The strings live as long as the LsDebugInfo. */
typedef struct {
    const char *symbol; /* as linked, or else as written; or NULL */
    const char *name;   /* as written, without scopes; or NULL */
    const char *file;   /* or NULL */
    guint32 line;
    LsFunctionKind kind;
} LsSourcePlace;

/* glibc and its loader. */
gboolean ls_module_path_is_c_library(const char *path);

/* Takes `file`, and holds no descriptor afterwards. NULL if it is damaged, or changed while it was read. */
LsDebugInfo *ls_debug_info_read(LsElfFile *file, const char *module_path, LsDebugSearch *search);
void ls_debug_info_free(LsDebugInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsDebugInfo, ls_debug_info_free)

/* Appends the LsSourcePlace of each function at a link-time address, innermost first; none if it is unknown.
 */
void ls_debug_info_find(LsDebugInfo *info, guint64 address, GArray *places);
