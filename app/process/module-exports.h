/* Reads a module's dynamic symbols from an image. The file may have been replaced since it was loaded, or lie
 * in another mount namespace. */
#pragma once

#include "process/mapped-modules.h"

typedef struct {
    const LsImage *image;
    guint64 bias;
    guint64 symbols, strings, strings_size, gnu_hash, hash;
    guint64 relocations, relocations_size;
    guint64 calls, calls_size; /* the relocations that the loader may put off until the first call */
} LsExports;

/* Returns FALSE if it has no table of symbols, or that cannot be read. */
gboolean ls_exports_open(LsExports *exports, const LsImage *image, const LsMappedModule *module);

/* Where a function or variable that the module defines lies at run time, or zeroes. */
LsRange ls_exports_find_range(const LsExports *exports, const char *name);

static inline guint64 ls_exports_find(const LsExports *exports, const char *name)
{
    return ls_exports_find_range(exports, name).start;
}

/* Whether it may have called a function of another module's whose name begins with one of `prefixes`, which
 * ends in NULL. */
gboolean ls_module_may_have_called(const LsImage *image, const LsMappedModule *module,
                                   const char *const *prefixes);
gboolean ls_modules_may_have_called(const LsImage *image, const GArray *modules, const char *const *prefixes);
