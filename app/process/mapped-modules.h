/* Finds the modules among an image's mappings. */
#pragma once

#include "process/image.h"

typedef struct {
    LsRange range; /* its zeroed data included */
    guint64 bias;  /* run-time address minus link-time address */
    char *path;
    char *build_id; /* hexadecimal, or NULL */
} LsMappedModule;

/* An array of LsMappedModule, by address. */
GArray *ls_mappings_find_modules(const GArray *mappings, const LsImage *image);
