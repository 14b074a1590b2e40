/* Says in words where a root's pointer lies. */
#pragma once

#include "scan/scan.h"
#include "symbols/symbolizer.h"

typedef struct LsRootNamer LsRootNamer;

/* Both must outlive it. */
LsRootNamer *ls_root_namer_new(const LsScan *scan, LsSymbolizer *symbolizer);
void ls_root_namer_free(LsRootNamer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsRootNamer, ls_root_namer_free)

/* An LsNameRootFunc, whose data is the namer. */
char *ls_root_namer_name(const LsRoot *root, guint64 source, gpointer data);
