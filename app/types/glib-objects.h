/* Finds GLib's instances, signal handlers and sources among the blocks that the scan copied. */
#pragma once

#include "types/glib-tables.h"

typedef struct {
    guint32 block;
    guint32 references; /* 0 unless it is a GObject */
    const LsGlibClass *class;
} LsGlibInstance;

typedef struct {
    guint32 block;
    const LsGlibInstance *instance;
    const char *signal;
} LsGlibHandler;

/* One that is attached to a main context. */
typedef struct {
    guint32 block;
    guint64 functions; /* its GSourceFuncs */
    guint64 callback;  /* or 0 */
} LsGlibSource;

typedef struct {
    GArray *instances, *handlers, *sources; /* of those three, by block */

    /*< private >*/
    GHashTable *classes; /* address -> LsGlibClass, or NULL if there is none */
    GHashTable *signals; /* a signal's id and a detail -> their name, or NULL */
} LsGlibObjects;

LsGlibObjects *ls_glib_objects_read(const LsScan *scan, const LsMemory *memory);
void ls_glib_objects_free(LsGlibObjects *objects);
