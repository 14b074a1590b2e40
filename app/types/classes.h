/* Names the classes that the blocks' heads point to. The program runs on meanwhile. A head may be damaged, or
 * be no head at all, so a class counts only if the records behind it fit together. */
#pragma once

#include "types/glib-objects.h"

typedef struct {
    guint n_heads;
    char **of_heads; /* for each of the clues' heads, its class's name or NULL */
    LsGlibObjects *glib;
} LsClasses;

/* Takes a few milliseconds, for which a process that is ending has to be kept. */
LsClasses *ls_classes_read(const LsScan *scan, const LsImage *image);
void ls_classes_free(LsClasses *classes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsClasses, ls_classes_free)
