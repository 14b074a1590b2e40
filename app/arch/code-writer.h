/* Appends instructions to the code of a detour. */
#pragma once

#include "arch/detour.h"

#include <string.h>

typedef struct {
    guint8 *bytes;
    guint64 address; /* at which they are to run */
    gsize size;
    gboolean has_failed;
} LsCodeWriter;

static inline void ls_code_write(LsCodeWriter *out, gconstpointer bytes, gsize size)
{
    out->has_failed |= out->size + size > LS_DETOUR_CODE_SIZE;
    if (out->has_failed)
        return;
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}
