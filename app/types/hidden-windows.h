/* Tells which of GTK's windows are hidden. The flag is private, so its place is read from the code of
 * gtk_widget_get_visible() in the library that runs. */
#pragma once

#include "scan/scan.h"

/* A set of blocks; empty if that code is not understood. Needs the scan's clues, and the graph's types. */
GHashTable *ls_find_hidden_windows(const LsScan *scan);
