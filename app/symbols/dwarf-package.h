/* Reads the split units in a .dwp file, which libdw cannot before version 0.191. */
#pragma once

#include "symbols/elf-file.h"

#include <elfutils/libdw.h>

typedef struct LsDwarfPackage LsDwarfPackage;

/* Takes `file`, and holds no descriptor afterwards. `skeletons` is the file with the skeleton units; libdw
 * has read it, and it outlives the package. NULL if `file` is no package, or changed while it was read. */
LsDwarfPackage *ls_dwarf_package_read(LsElfFile *file, const LsElfFile *skeletons);
void ls_dwarf_package_free(LsDwarfPackage *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsDwarfPackage, ls_dwarf_package_free)

/* Finds the unit that belongs to a skeleton. All addresses in it are relative to `base`. */
gboolean ls_dwarf_package_find_unit(LsDwarfPackage *package, Dwarf_Die *skeleton, Dwarf_Die *unit,
                                    guint64 *base);
