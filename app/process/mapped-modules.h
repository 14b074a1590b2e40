/* Finds the modules among an image's mappings. */
#pragma once

#include "process/image.h"

enum { LS_MOST_HOLES = 4 };

typedef struct {
    LsRange range; /* its zeroed data included */
    guint64 bias;  /* run-time address minus link-time address */
    char *path;
    char *open_as;  /* another way to its file, or NULL */
    char *build_id; /* hexadecimal, or NULL */
    guint checksum; /* of its headers and notes in memory */
    /* Between its segments. In the executable's and the loader's, the kernel may put any other mapping. */
    LsRange holes[LS_MOST_HOLES];
} LsMappedModule;

/* An array of LsMappedModule, by address. */
GArray *ls_mappings_find_modules(const GArray *mappings, const LsImage *image);

/* NULL also for an address in a hole. */
const LsMappedModule *ls_modules_find_owner(const GArray *modules, guint64 address);

/* Returns FALSE if it has since been unloaded, or another has taken its place. */
gboolean ls_mapped_module_is_loaded(const LsMappedModule *module, const LsImage *image);

/* Sets `open_as`, which may be NULL. The path of a replaced file loses its " (deleted)", unless the new one
 * could then be taken for it. */
void ls_mapped_module_set_file(LsMappedModule *module, const char *open_as);
