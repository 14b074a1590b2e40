/* Writes a snapshot for people or for other tools. Writing blocks, and any thread may do it. */
#pragma once

#include "base/output.h"
#include "snapshot/snapshot.h"

typedef enum {
    LS_FORMAT_TEXT,
    LS_FORMAT_JSON,
    LS_FORMAT_HTML,
    LS_FORMAT_VALGRIND_XML,
    LS_FORMAT_MASSIF,
    LS_FORMAT_FOLDED,
    LS_FORMAT_SARIF,
    LS_N_FORMATS,
} LsFormat;

const char *ls_format_extension(LsFormat format); /* with its dot */
const char *ls_format_title(LsFormat format);     /* translated, for a file dialog */

/* The error lists the valid names. */
gboolean ls_format_from_key(const char *key, LsFormat *format, GError **error);

/* By the file's extension; text if that says nothing. */
LsFormat ls_format_from_path(const char *path);

/* Fails if the format has no way to hold that kind of profile. */
gboolean ls_format_check_profile(LsFormat format, LsProfile profile, GError **error);

/* Flushes the stream, and leaves it open. */
gboolean ls_report_write(const LsSnapshot *snapshot, LsFormat format, FILE *stream, GError **error);

/* Writes as ls_output_save() does. */
gboolean ls_report_save(const LsSnapshot *snapshot, LsFormat format, const char *path, GError **error);

/* One leak with its whole stack, as plain text for the clipboard. */
char *ls_report_leak_text(const LsSnapshot *snapshot, const LsProcess *process, const LsLeak *leak);
