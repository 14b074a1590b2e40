/* Reads a module's dynamic symbols from an image. The file may have been replaced since it was loaded, or lie
 * in another mount namespace. */
#pragma once

#include "process/mapped-modules.h"

typedef struct {
    const LsImage *image;
    guint64 bias;
    guint64 symbols, strings, strings_size, gnu_hash, hash;
} LsExports;

/* Returns FALSE if it has no table of symbols, or that cannot be read. */
gboolean ls_exports_open(LsExports *exports, const LsImage *image, const LsMappedModule *module);

/* The run-time address of a function or variable that the module defines, or 0. */
guint64 ls_exports_find(const LsExports *exports, const char *name);

/* Whether it takes a symbol of that name, or one that ends so, from another module. */
gboolean ls_exports_uses(const LsExports *exports, const char *name);
