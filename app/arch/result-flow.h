/* Follows the result of a call through the instructions after it, to see where it is put. A conditional jump
 * is taken to fall through. */
#pragma once

#include "arch/frames.h"

typedef struct {
    guint64 address;   /* of the next instruction */
    guint32 registers; /* that hold the value: a bit for each, by DWARF's numbers */
    guint slot_base;   /* with `has_slot`: it was last stored at this register + `slot_offset` */
    gint64 slot_offset;
    gboolean has_slot;
    guint64 callee; /* after LS_FLOW_PASSED */
} LsResultFlow;

typedef enum {
    LS_FLOW_ON,
    LS_FLOW_PASSED,   /* as the first argument of a direct call; it goes on after that */
    LS_FLOW_RETURNED, /* as the function's own result */
    LS_FLOW_ENDED,
} LsFlowStep;

enum { LS_LONGEST_INSTRUCTION = 15 };

LsResultFlow ls_result_flow_begin(guint64 return_address);

/* `code` lies at the flow's address. */
LsFlowStep ls_result_flow_step(LsResultFlow *flow, const guint8 code[LS_LONGEST_INSTRUCTION]);
