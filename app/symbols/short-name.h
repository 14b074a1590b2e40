/* The name of a function as people write it. Files for other tools, and rules, keep the whole name. */
#pragma once

#include "symbols/symbols.h"

/* "std::vector<Session>::push_back": without parameters and default template arguments, and without the
 * others too where they would make it long. Without a name, as ls_frame_label(). Raw bytes. */
char *ls_frame_short_name(const LsSymbols *symbols, const LsFrame *frame);
