/* Follows the result of a call through the instructions after it, to see where it is put. A conditional jump
 * is taken to fall through. */
#pragma once

#include "arch/effects.h"

typedef struct {
    guint64 address;         /* of the next instruction */
    LsRegisterSet registers; /* that hold the value */
    guint slot_base; /* it was last stored in the frame at this register + `slot_offset`; or LS_NO_REGISTER */
    gint64 slot_offset;
    guint64 callee; /* after LS_RESULT_PASSED */
} LsResultFlow;

typedef enum {
    LS_RESULT_KEPT,
    LS_RESULT_PASSED,   /* as the first argument of a direct call; the flow goes on after that */
    LS_RESULT_RETURNED, /* as the function's own */
    LS_RESULT_GONE,
} LsResultFate;

LsResultFlow ls_result_flow_begin(guint64 return_address);

/* `code` lies at the flow's address. */
LsResultFate ls_result_flow_step(LsResultFlow *flow, const guint8 code[LS_LONGEST_INSTRUCTION]);
