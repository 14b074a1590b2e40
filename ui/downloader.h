/* Carries out "Download Symbols" for the state's process. The names arrive in the state's snapshots. It
 * belongs to the main thread. */
#pragma once

#include "analysis/downloads.h"
#include "state.h"

typedef struct LsDownloader LsDownloader;

/* `changed(owner, outcome)` tells of progress, and once, with an outcome, of the end. After that call the
 * downloader is gone. With `skips_tried`, it asks only for what no download has asked for yet. */
LsDownloader *ls_downloader_start(LsState *state, gboolean skips_tried,
                                  void (*changed)(gpointer owner, const LsDownload *outcome), gpointer owner);

/* It ends soon, with what has come so far. */
void ls_downloader_cancel(LsDownloader *downloader);

/* Likewise, but the owner and the state hear no more. */
void ls_downloader_abandon(LsDownloader *downloader);

/* What is going on, for the user; NULL until it has to wait. */
char *ls_downloader_describe(LsDownloader *downloader);
