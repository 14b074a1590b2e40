/* Reads a running process at addresses that come from its own data, and so may be anything. */
#pragma once

#include "scan/scan.h"

typedef struct {
    const LsImage *image;
    const LsAreas *areas;
    GHashTable *pages; /* keeps what was read, for many small reads; or NULL. It frees its values. */
} LsMemory;

/* FALSE, with zeroes in `buffer`, unless all of it lies in one readable mapping that is no device. */
gboolean ls_memory_read(const LsMemory *memory, guint64 address, gpointer buffer, gsize size);

/* 0 if it cannot be read. */
guint64 ls_memory_read_word(const LsMemory *memory, guint64 address);

/* A string of letters, digits and `punctuation`, of a length that a name can have; or else NULL. */
char *ls_memory_read_name(const LsMemory *memory, guint64 address, const char *punctuation);

/* The words, as guint64, of the writable data in a module's range. */
GArray *ls_memory_read_data(const LsMemory *memory, LsRange module);

static inline gboolean ls_memory_is_in_module(const LsMemory *memory, guint64 address)
{
    return ls_ranges_find(memory->areas->modules, address) != NULL;
}
