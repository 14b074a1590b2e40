/* Runs a unit's DWARF line program, and leaves out the code that the linker discarded.
 *
 * The rows of such code start at address 0, and a large function's reach into real code. libdw merges all
 * rows into one sorted table, from which the right ones can no longer be told. This is far slower than that
 * table. */
#pragma once

#include <glib.h>

/* Linkers move what they discard to 0 or 1. */
enum { LS_FIRST_KEPT_ADDRESS = 2 };

typedef struct {
    guint64 address;
    guint64 file; /* an index into the unit's files */
    guint32 line;
} LsLineRow;

/* `program` is the part of .debug_line from the unit's offset on. */
gboolean ls_line_program_find(const guint8 *program, gsize length, guint64 address, LsLineRow *found);
