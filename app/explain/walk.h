/* Steps through a frame for as long as it has the pointer. */
#pragma once

#include "explain/search.h"

/* What the pursuit is to do next. */
typedef enum {
    LS_TURN_GO_ON, /* private to a walk */
    LS_TURN_TO_FINDING,
    LS_TURN_TO_SEARCH,
    LS_TURN_RELEASED,  /* the pursuit's waiter is about to free or resize the block */
    LS_TURN_OVERTAKEN, /* another block is more promising */
    LS_TURN_OVER,
} LsTurn;

/* `finding` names the frame, and may be given the next holder. */
LsTurn ls_walk(LsPursuit *pursuit, LsFinding *finding);

/* For the thread that stopped last, which has just come back from a call: makes its frame the finding, and
 * if the call's result is the pointer, counts that as discarded for now. FALSE if the frame has no copy. */
gboolean ls_take_result(LsPursuit *pursuit, gboolean is_result, LsFinding *finding);
