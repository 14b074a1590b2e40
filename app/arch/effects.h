/* What an instruction does, as far as following a pointer must know. Registers have DWARF's numbers. */
#pragma once

#include "arch/frames.h"

enum { LS_NO_REGISTER = LS_N_DWARF_REGISTERS };

typedef enum {
    LS_FLOW_ON,
    LS_FLOW_ON_SLOWLY, /* a system call or a repeated move, which are not to be stepped */
    LS_FLOW_CALL,
    LS_FLOW_RETURN,
    LS_FLOW_JUMP,
    LS_FLOW_BRANCH,
} LsFlow;

typedef struct {
    guint64 address, next;
    LsFlow flow;
    guint64 target;        /* of a direct call, jump or branch; else 0 */
    guint target_register; /* of one through a register */
    LsRegisterSet written;

    gboolean is_move; /* it copies a whole word */
    guint source;     /* of that: a register, or LS_NO_REGISTER */

    /* Its operand in memory, if `size` is not 0. */
    guint size;
    gboolean may_store, is_thread_local;
    guint base, index, scale;
    gint64 displacement;
} LsEffect;

/* Returns FALSE for an unknown instruction, and then describes the shortest one, which does nothing. */
gboolean ls_effect_decode(const guint8 code[LS_LONGEST_INSTRUCTION], guint64 address, LsEffect *effect);

/* The address of the operand in memory, or 0 if it has none or the registers do not tell. */
guint64 ls_effect_locate(const LsEffect *effect, const LsFrameRegisters *registers);
