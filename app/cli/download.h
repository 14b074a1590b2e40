/* --debuginfod, which every command that names frames takes. */
#pragma once

#include "snapshot/snapshot.h"

/* Parsing it fails at once if no download could work. */
GOptionEntry ls_cli_debuginfod_entry(void);

/* If the option was given, replaces the snapshot, which may be NULL, by one with the names that could be
 * downloaded, and gets the sources that its report quotes. A failure or Ctrl-C is told, and ends only the
 * downloads. */
void ls_cli_download(LsSnapshot **snapshot);
