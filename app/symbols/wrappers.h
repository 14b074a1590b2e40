/* The well-known functions that only pass an allocation on. */
#pragma once

#include "snapshot/check.h"
#include "symbols/symbols.h"

gboolean ls_frame_is_known_wrapper(const LsFrame *frame);

/* An operator new that the helper does not hook calls malloc, whereas other tools replace it. Returns how
 * many of the innermost frames are that operator's, and if there are any, sets `call` to its kind. */
guint ls_count_operator_new_frames(const LsSymbols *symbols, const GPtrArray *frames, LsCall *call);
