/* Captures and reports in memory, and a way past a capture's compression, for tests that damage one. */
#pragma once

#include "report/report.h"

GByteArray *capture_to_bytes(const LsSnapshot *snapshot);
LsSnapshot *capture_from_bytes(const guint8 *data, gsize size, GError **error);

/* What lies under the header and the compression; and a whole capture around that. */
GByteArray *capture_unpack(const GByteArray *capture);
GByteArray *capture_pack(guint32 version, const guint8 *body, gsize size);

char *report_to_text(const LsSnapshot *snapshot, LsFormat format);

/* Runs every report and analysis. */
void exercise_snapshot(LsSnapshot *snapshot);
void exercise_diff(LsSnapshot *old_run, LsSnapshot *new_run);

/* Loads a body and, if it is accepted, exercises it. Returns whether it was accepted. */
gboolean capture_exercise(guint32 version, const guint8 *body, gsize size);
