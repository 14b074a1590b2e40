/* The capture file: a whole snapshot, which opens on a machine without the binaries. docs/formats.md
 * describes it. These functions block, and any thread may call them. */
#pragma once

#include "base/output.h"
#include "snapshot/snapshot.h"

#define LS_CAPTURE_EXTENSION ".leakscope"

/* Writes as ls_output_save() does. */
gboolean ls_capture_save(const LsSnapshot *snapshot, const char *path, GError **error);
gboolean ls_capture_write(const LsSnapshot *snapshot, FILE *stream, GError **error);

/* Every index and enum of the result is in range. A damaged, cut, too new or too large capture fails with
 * LS_ERROR_INVALID_INPUT. */
LsSnapshot *ls_capture_load(const char *path, GError **error);
LsSnapshot *ls_capture_read(FILE *stream, GError **error);

/* Whether a regular file begins with the magic number. */
gboolean ls_capture_recognize(const char *path);
