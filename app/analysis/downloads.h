/* Downloads the debug files and sources that a snapshot lacks. It holds no lock, so no program waits for it.
 */
#pragma once

#include "snapshot/snapshot.h"

typedef struct {
    const char *name; /* of the module or source, without its folder; raw bytes */
    gboolean is_source;
    guint number, count;  /* which of how many, from 1 */
    guint64 bytes, total; /* both 0 until a server has answered */
} LsDownloadProgress;

typedef struct {
    /* Called in the downloading thread while it waits for a server. Returns FALSE to cancel. */
    gboolean (*report)(const LsDownloadProgress *progress, gpointer data);
    gpointer data;
    gboolean skips_tried; /* modules that this process has asked for before */

    /* The outcome. */
    guint n_fetched;
    GPtrArray *not_found; /* the names of the modules that no server has; or NULL */
    GError *error;        /* the first other failure. A cancel or a timeout ends the download. */
} LsDownload;

void ls_download_clear(LsDownload *download);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LsDownload, ls_download_clear)

/* For the modules on the stacks of `process`; or if that is NULL, of all but bystanders. An LsRenamer then
 * finds the files. */
void ls_download_symbols(LsDownload *download, const LsSnapshot *snapshot, const LsProcess *process);

/* The sources that a report quotes, and that are not on this machine. */
void ls_download_sources(LsDownload *download, const LsSnapshot *snapshot);

/* Sentences. The second is NULL if no module is missing. */
char *ls_download_describe_progress(const LsDownloadProgress *progress);
char *ls_download_describe_not_found(const LsDownload *download);
