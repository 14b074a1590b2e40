/* GLib's tables of types, quarks and signals. They are private, have no symbols, and differ between versions.
 * So each is searched for in its library's data, and is trusted only once it gives answers that are known. */
#pragma once

#include "types/memory.h"

typedef struct LsGlibTables LsGlibTables;

typedef struct {
    char *name;
    guint32 private_size; /* which comes before the instance in its block */
    guint32 block_size;
    gboolean is_object, is_window;
} LsGlibClass;

/* NULL if the process has no GObject, or one whose tables are not understood. `memory` must outlive it. */
LsGlibTables *ls_glib_tables_find(const LsScan *scan, const LsMemory *memory);
void ls_glib_tables_free(LsGlibTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsGlibTables, ls_glib_tables_free)

/* The class of instances at that address, for ls_glib_class_free(); or NULL if there is none. */
LsGlibClass *ls_glib_tables_read_class(const LsGlibTables *tables, guint64 address);
void ls_glib_class_free(LsGlibClass *class);

/* "notify::label", or NULL. */
char *ls_glib_tables_name_signal(const LsGlibTables *tables, guint32 signal, guint32 detail);
