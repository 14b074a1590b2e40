/* An access profile's counts. Those of live blocks are read out of the process. */
#pragma once

#include "record/reader.h"
#include "snapshot/snapshot.h"

/* Blocks. Fills the `accesses` of a process that has its buckets. */
void ls_accesses_export(LsReader *reader, gboolean with_live_blocks, LsProcess *process);

/* Blocks. Reads them for the last time, as the process is about to end. */
void ls_accesses_keep(LsReader *reader);

void ls_accesses_reset(LsRecording *recording);
