/* Names a word of memory by the variables and types on the way to it. */
#pragma once

#include "explain/pursuit-private.h"

enum { LS_LONGEST_TYPED_PATH = 8 };

/* Sets the holder and owner of `name` for the first word of `path`, if they can be known. Each further word
 * points to the block of the one before. `frames` may have variables that point to those blocks. */
void ls_name_word(const LsPursuit *pursuit, const GArray *frames, const LsWord *path, guint length,
                  LsStep *name);
