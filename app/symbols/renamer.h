/* Names tables again, with debug files that were not at hand when they were made. It reads each file once,
 * however many tables it is given. Any thread may call any function. */
#pragma once

#include "symbols/symbols.h"

typedef struct LsRenamer LsRenamer;

/* `debug_dirs` is as for ls_symbolizer_new(). */
LsRenamer *ls_renamer_new(const char *const *debug_dirs);
LsRenamer *ls_renamer_ref(LsRenamer *renamer);
void ls_renamer_unref(LsRenamer *renamer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsRenamer, ls_renamer_unref)

/* A table with the same locations, in which modules that lacked lines have the best names to be had. */
LsSymbols *ls_renamer_apply(LsRenamer *renamer, const LsSymbols *symbols);
