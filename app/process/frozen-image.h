/* The image of a process as it was at one moment, while it runs on: a frozen copy, and beside that whatever a
 * copy does not inherit. */
#pragma once

#include "process/image.h"
#include "process/supervisor.h"

typedef struct {
    LsSupervisor *supervisor; /* that holds the process */
    const LsLayout *layout;
    gboolean adopts_orphans; /* as for ls_tracer_copy() */
    guint64 working_bytes;   /* that the caller will allocate while it has the image */
} LsFreezing;

/* `live` has stopped threads, and must outlive the result. Returns NULL if the process is better read in
 * place: if it is small, or a copy could harm it or be noticed. ls_image_is_gone() tells whether the copy was
 * killed. */
LsImage *ls_frozen_image_new(const LsImage *live, const LsFreezing *freezing);
