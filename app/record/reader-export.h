/* Makes a snapshot of a recording, or a stack's text, on the caller's thread. The reader only copies. */
#pragma once

#include "record/reader.h"
#include "snapshot/heap-export.h"

/* Blocks. Fills in all that the events tell, but for the accesses and the timeline's shares. Returns what
 * ls_shares_fill() needs for those. */
GPtrArray *ls_reader_export(LsReader *reader, gboolean is_final, LsLostBlocks lost, LsProcess *process);

/* Blocks. One line for each frame, for the program itself, which has asked through leakscope.h. */
char *ls_describe_stack(LsReader *reader, LsSymbolizer *symbolizer, LsStackId stack);
