/* The well-known functions that only pass an allocation on. */
#pragma once

#include "symbols/symbols.h"

gboolean ls_frame_is_known_wrapper(const LsFrame *frame);
