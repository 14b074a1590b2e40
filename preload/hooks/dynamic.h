/* Reads and edits the dynamic linking tables of loaded modules. Unlike dlsym, none of this allocates when a
 * name is missing. */
#pragma once

#include "protocol.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    LsRange range;
    const struct link_map *map;
    const uint8_t *unwind_table; /* .eh_frame_hdr, or NULL */
} LsLoadedModule;

/* Takes no lock, and is safe in a signal handler. */
bool ls_module_find(uintptr_t address, LsLoadedModule *module);

/* Returns the length, which is 0 if it has none. */
size_t ls_module_build_id(const LsLoadedModule *module, uint8_t *id, size_t capacity);

/* What the module itself exports under that name, or NULL. */
void *ls_module_export(const LsLoadedModule *module, const char *name);

/* The code of a function that it exports, or an empty range. An indirect function has none. */
LsRange ls_module_function(const LsLoadedModule *module, const char *name);

/* The first module from `map` on that exports the name, other than `except`; or NULL. */
const struct link_map *ls_module_find_provider(const struct link_map *map, const struct link_map *except,
                                               const char *name);

/* If `function` is one of the module's versions of that name, returns the default one; else `function`. */
void *ls_module_default_version(const LsLoadedModule *module, const char *name, void *function);

/* Runs `edit`, in which edits that follow each other in one segment share one change of its protection. */
void ls_module_batch_edits(void (*edit)(void));

/* Within such an edit, and until the next call or its end. Code stays executable. */
bool ls_module_make_writable(const LsLoadedModule *module, uintptr_t address);

/* Makes later look-ups of an export find `target`, or, given NULL, pass over this module. */
void ls_module_redirect_export(const LsLoadedModule *module, const char *name, void *target);

/* For the provider's exports that were redirected into `targets`: moves the references of other modules that
 * were bound before. */
void ls_module_rebind_users(const LsLoadedModule *provider, LsRange targets);

/* Has the module call `target` for a function that it imports. Returns what it called before. */
void *ls_module_swap_import(const LsLoadedModule *module, const char *name, void *target);
