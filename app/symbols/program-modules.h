/* Tells which of the system's modules make up a program that came with the system, as libgeany does for
 * Geany, and which are only its libraries. It goes by their paths, so a capture is enough. */
#pragma once

#include "symbols/symbols.h"

/* A flag for each module, to be freed with g_free(). An interpreter is no such program: its script is. */
guint8 *ls_find_program_modules(const LsSymbols *symbols);
