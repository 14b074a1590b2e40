/* Names a stack for the program itself, which has asked through leakscope.h. */
#pragma once

#include "record/reader.h"

/* Blocks. One line for each frame. */
char *ls_describe_stack(LsReader *reader, LsSymbolizer *symbolizer, LsStackId stack);
