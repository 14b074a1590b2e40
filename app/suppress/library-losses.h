/* Tells from a stack that a system library lost a block by itself, once, while it started up. A block that
 * may have been returned to the program never counts: hiding the user's leak is the worse mistake. */
#pragma once

#include "snapshot/snapshot.h"

typedef struct LsLibraryLosses LsLibraryLosses;

/* `stacks` holds all of the process's LsStackNode. Both arguments must outlive the result. */
LsLibraryLosses *ls_library_losses_new(const LsSymbols *symbols, const GArray *stacks);
void ls_library_losses_free(LsLibraryLosses *losses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsLibraryLosses, ls_library_losses_free)

typedef struct {
    LsStackId stack;
    LsCall call;
    gboolean is_only_block; /* no other leak is headed by a block from this stack */
    gboolean was_reloaded;  /* a module on the stack was unloaded more than once */
} LsLoss;

/* The library that lost it, or NULL. */
const LsModule *ls_library_losses_find(LsLibraryLosses *losses, LsLoss loss);

/* For a block that is only possibly lost, and so sets no exit status, less proof will do: the library that
 * allocated it, if the program neither links against that library nor called it by name; or NULL. */
const LsModule *ls_library_losses_find_private(const LsLibraryLosses *losses, LsStackId stack);

/* How many of the innermost frames are those of system libraries. The program is all else: the user's
 * modules, any executable, generated code, and what calls a library on a script's behalf. */
guint ls_count_library_frames(const LsSymbols *symbols, const GPtrArray *frames);
