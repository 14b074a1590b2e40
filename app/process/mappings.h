/* A process's mappings as the kernel lists them, and the modules among them. */
#pragma once

#include "process/process-memory.h"

typedef struct {
    LsRange range;
    guint64 file_offset;
    char *name; /* a path, a word in brackets, or empty */
    gboolean has_file, readable, writable, executable, shared;
    gboolean is_device; /* reading it may have effects */
    guint64 resident_bytes;
    guint64 written_bytes; /* private to it, resident or swapped out */
} LsMapping;

/* An array of LsMapping, by address. Empty if the process is gone. */
GArray *ls_mappings_read(const LsProcessMemory *memory);

typedef struct {
    LsRange range; /* its zeroed data included */
    guint64 bias;  /* run-time address minus link-time address */
    char *path;
    char *build_id; /* hexadecimal, or NULL */
} LsMappedModule;

/* An array of LsMappedModule, by address. */
GArray *ls_mappings_find_modules(const GArray *mappings, const LsProcessMemory *memory);

/* For any array by address whose elements begin with an LsRange: the one that covers `address`, or NULL. */
gconstpointer ls_ranges_find(const GArray *array, guint64 address);
