/* Writes files so that a failure loses nothing. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Whether ls_output_save() can be expected to work. It leaves no trace, so call it before a run. */
gboolean ls_output_check(const char *path, GError **error);

/* Need not look for the stream's own errors. */
typedef gboolean (*LsWriteFunc)(FILE *stream, gconstpointer data, GError **error);

/* A regular file is written under a temporary name and renamed, so a failure leaves the old one whole. Links
 * are followed. Devices, pipes and open descriptors (/dev/stdout) are written to, and never replaced. */
gboolean ls_output_save(const char *path, LsWriteFunc write, gconstpointer data, GError **error);

/* Flushes, and fails if any write to the stream has. */
gboolean ls_output_flush(FILE *stream, GError **error);
