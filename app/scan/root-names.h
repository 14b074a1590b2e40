/* Says in words where a root's pointer lies. */
#pragma once

#include "scan/scan.h"
#include "symbols/variables.h"

typedef struct LsRootNamer LsRootNamer;

/* Both must outlive it. */
LsRootNamer *ls_root_namer_new(const LsScan *scan, LsSymbolizer *symbolizer);
void ls_root_namer_free(LsRootNamer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsRootNamer, ls_root_namer_free)

/* An LsNameRootFunc, whose data is the namer. */
char *ls_root_namer_name(const LsRoot *root, guint64 source, LsHolder *details, gpointer data);

/* NULL unless the module is the program's own, and has DWARF. */
LsDebugInfo *ls_root_namer_get_debug_info(LsRootNamer *namer, const LsMappedModule *module);

/* The global, static or local variable that a root's pointer lies in, if the program's own DWARF tells. */
gboolean ls_root_namer_find_variable(LsRootNamer *namer, const LsRoot *root, guint64 source,
                                     LsStatic *variable);

/* The symbol of the variable, or the function, at any address; NULL outside the modules. */
char *ls_root_namer_name_data(LsRootNamer *namer, guint64 address);
char *ls_root_namer_name_code(LsRootNamer *namer, guint64 address);
