/* The unwind tables and the code of an image's modules. They come from the modules' files, which are opened
 * when they are first needed, so the process may have ended. One thread at a time may use them. */
#pragma once

#include "arch/frames.h"
#include "process/mapped-modules.h"
#include "symbols/elf-file.h"

#include <elfutils/libdw.h>

typedef struct LsUnwindTables LsUnwindTables;

/* `modules` is an array of LsMappedModule, by address. */
LsUnwindTables *ls_unwind_tables_new(GArray *modules);
void ls_unwind_tables_free(LsUnwindTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsUnwindTables, ls_unwind_tables_free)

/* The file of the module at that address; or NULL, also if it is no longer the one that was loaded. */
const LsElfFile *ls_unwind_tables_find_file(LsUnwindTables *tables, guint64 address);

/* The rules for unwinding at an instruction, to be freed with free(); or NULL. */
Dwarf_Frame *ls_unwind_tables_find_rules(LsUnwindTables *tables, guint64 address);

/* The start of the function around an address that has rules, or 0. */
guint64 ls_unwind_tables_find_function(LsUnwindTables *tables, guint64 address);

/* Returns FALSE unless a module has code there. */
gboolean ls_unwind_tables_read_code(LsUnwindTables *tables, guint64 address, guint8 *code, gsize size);

/* The frame of the function around an address that has rules, as its code up to there makes it. */
LsFrameSize ls_unwind_tables_measure_frame(LsUnwindTables *tables, guint64 address);
