/* Tells the user's programs from the system tools that they merely start. */
#pragma once

#include <glib.h>

typedef struct {
    const char *const *command; /* as the user gave it */
    const char *launched;       /* the executable that it led to */
    const char *replaced;       /* the executable that this process had before exec, or NULL */
} LsLineage;

/* `name` is the process's own first argument. A bystander stops being one when the user's code, such as a
 * plugin, is on one of its stacks. */
gboolean ls_is_bystander(const char *executable, const char *name, const LsLineage *lineage);
