/* The modules of a running process and their unwind tables, as seen from outside. */
#pragma once

#include "process/image.h"
#include "record/code-map.h"

#include <elfutils/libdw.h>

typedef struct LsRemoteModules LsRemoteModules;

/* It tells `code` of the modules that it is asked about, as the helper announces only those that it has met.
 */
LsRemoteModules *ls_remote_modules_new(LsCodeMap *code);
void ls_remote_modules_free(LsRemoteModules *modules);

/* Before each stack. The memory serves until the next call. */
void ls_remote_modules_begin(LsRemoteModules *modules, const LsImage *memory);

/* Whether an address lies in one of the modules seen so far. */
gboolean ls_remote_modules_cover(const LsRemoteModules *modules, guint64 address);

/* The rules for unwinding at an instruction, to be freed with free(); or NULL. */
Dwarf_Frame *ls_remote_modules_find_rules(LsRemoteModules *modules, guint64 address);

/* The start of the function around an address that has rules, or 0. */
guint64 ls_remote_modules_find_function(LsRemoteModules *modules, guint64 address);
