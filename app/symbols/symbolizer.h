/* Collects the modules and locations of a run, and names each location once. Any thread may call any
 * function. The two `add` functions never wait for naming, as the program may be waiting for their caller. */
#pragma once

#include "symbols/elf-file.h"
#include "symbols/symbols.h"

typedef struct LsSymbolizer LsSymbolizer;
typedef struct LsDebugInfo LsDebugInfo;

/* `debug_dirs`, which may be NULL, are searched before the system's debug files. */
LsSymbolizer *ls_symbolizer_new(const char *const *debug_dirs);
void ls_symbolizer_free(LsSymbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsSymbolizer, ls_symbolizer_free)

/* Names the frames of a stripped module "module+0xoffset" by the start of their function, so that the samples
 * in one function add up. Call it before any naming. */
void ls_symbolizer_group_unnamed_code(LsSymbolizer *symbolizer);

/* Opens the file at once, so that a later rebuild does no harm. `open_as` is another way to reach it, such as
 * /proc/PID/exe, or NULL. `build_id` is that of the code in memory, or NULL if it has none. The same file
 * always gets the same number. */
guint32 ls_symbolizer_add_module(LsSymbolizer *symbolizer, const char *path, const char *open_as,
                                 const char *build_id);

/* For a module that is known by the path of its mapping, which need not be the one that it was loaded by. */
guint32 ls_symbolizer_add_mapped_module(LsSymbolizer *symbolizer, const char *path, const char *build_id);

/* Numbers count up from 0, and the same place always gets the same one. */
guint32 ls_symbolizer_add_location(LsSymbolizer *symbolizer, guint32 module, guint64 offset);

/* A table of all that was added so far, under the same numbers. Slow the first time that it meets a module.
 */
LsSymbols *ls_symbolizer_name_all(LsSymbolizer *symbolizer);

/* The variable that covers a link-time address, demangled, or NULL. */
char *ls_symbolizer_name_variable(LsSymbolizer *symbolizer, guint32 module, guint64 offset);

/* For symbols/variables.h. It lives as long as the symbolizer. NULL if the module has no DWARF. */
LsDebugInfo *ls_symbolizer_get_debug_info(LsSymbolizer *symbolizer, guint32 module);

/* NULL if the file with that build id is gone. `open_as` may be NULL; and it may lead elsewhere by now, as
 * /proc/PID/exe does after an exec. */
LsElfFile *ls_open_what_ran(const char *path, const char *open_as, const char *build_id);

gboolean ls_path_is_system(const char *path);

/* Also true of the vDSO and of our helper. */
gboolean ls_module_path_is_system(const char *path);

/* The types of such a module are left alone, since a toolkit's take seconds to go through. */
gboolean ls_module_path_is_system_library(const char *path);

/* A script calls a C function through its interpreter's binding, such as ctypes, and then libffi. If that
 * function ends in a tail call, these two are all that a stack shows of it. */
gboolean ls_module_path_is_ffi_binding(const char *path);
gboolean ls_module_path_is_libffi(const char *path);
