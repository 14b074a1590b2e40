/* Puts the helper to work in a running process, and takes it off again. */
#pragma once

#include "record/run.h"
#include "record/stream.h"

typedef struct LsAttachment LsAttachment;

/* Blocks, for some seconds at most. From then on, the process writes into `stream`, which the caller must
 * read. */
LsAttachment *ls_attachment_new(const LsRun *run, int pid, const char *executable, LsStream **stream,
                                GError **error);

/* Blocks. Should the process not be stopped for this, its helper steps aside by itself. */
void ls_attachment_free(LsAttachment *attachment);
