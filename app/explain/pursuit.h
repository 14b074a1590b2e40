/* Follows one block from its allocation until it is lost or freed. */
#pragma once

#include "explain/traced.h"
#include "snapshot/explanation.h"

typedef struct {
    guint32 process_id; /* these two name it in the first snapshot */
    LsStackId stack;
    gboolean is_growth;      /* its blocks are not lost, so a holder is an answer too */
    gboolean holds_blocks;   /* other blocks are lost with its own */
    gboolean follows_holder; /* since its blocks seem to be lost together with the ones that hold them */
    guint32 count_offset, count_width; /* of a counted object; else the width is 0 */
} LsQuestion;

typedef enum {
    LS_PURSUIT_ANSWERED,
    LS_PURSUIT_UNCONFIRMED, /* the process is ending: the explanation holds if its last check finds the block
                               lost */
    LS_PURSUIT_FAILED,      /* the explanation says how; another block may do better */
    LS_PURSUIT_FREED,
} LsPursuitResult;

/* Lets go of `offer`, which is about to allocate. If `traced` has a stepper afterwards, the process is
 * stopped. The explanation's locations are those of the probe. Sets the block's last address. */
LsPursuitResult ls_pursue(LsTraced *traced, const LsWaiter *offer, const LsQuestion *question,
                          LsExplanation *explanation, guint64 *address);
