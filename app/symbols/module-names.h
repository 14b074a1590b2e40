/* All the names of one module, from its own file and from its debug file. They are read once and then held in
 * memory, so nothing that happens to the files later can spoil them. */
#pragma once

#include "symbols/debug-info.h"
#include "symbols/symbols.h"

typedef struct {
    LsNameQuality quality;
    LsDebugInfo *info; /* or NULL */

    /* private */
    LsObjectFile *object;    /* or NULL */
    GHashTable *functions;   /* a symbol, by its address -> the demangled name in the table */
    GHashTable *aliases;     /* likewise -> its aliases in the table, or NULL */
    GArray *function_starts; /* or NULL */
} LsModuleNames;

/* Takes `file`, which is NULL if the one that ran is not to be had. With `groups_unnamed_code`, code without
 * a symbol is named for the offset at which its function starts. */
LsModuleNames *ls_module_names_read(const LsModule *module, LsElfFile *file, LsDebugSearch *search,
                                    gboolean groups_unnamed_code);
void ls_module_names_free(LsModuleNames *names);

/* Appends a location and its frames. `names` may be NULL, and serves one table only. */
void ls_module_names_append_location(LsModuleNames *names, LsSymbols *table, guint32 module, guint64 offset);

/* Demangled, or NULL. */
char *ls_module_names_find_variable(const LsModuleNames *names, guint64 offset);
