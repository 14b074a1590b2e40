#include "arch/frames.h"

#include "arch/instructions.h"

#include <sys/syscall.h>

enum { PROLOGUE_BYTES = 64, DIRECT_CALL_BYTES = 5 };

/* What an instruction combines with that register, or moves into it; otherwise NULL. */
static const cs_x86_op *source_for(const cs_insn *instruction, x86_reg target)
{
    const cs_x86 *x86 = instruction ? &instruction->detail->x86 : NULL;
    return x86 && x86->op_count == 2 && x86->operands[0].type == X86_OP_REG && x86->operands[0].reg == target
               ? &x86->operands[1]
               : NULL;
}

LsFrameSize ls_code_measure_frame(const guint8 *code, gsize size)
{
    LsFrameSize frame = {.is_fixed = TRUE};
    for (gsize at = 0; at < size;) {
        const cs_insn *instruction = ls_instruction_decode(code + at, size - at, 0);
        const cs_x86_op *source = source_for(instruction, X86_REG_RSP);
        if (source && instruction->id == X86_INS_SUB && source->type == X86_OP_IMM) {
            if (!frame.locals && at < PROLOGUE_BYTES)
                frame.locals = MAX(source->imm, 0);
        } else if (source && instruction->id != X86_INS_ADD && instruction->id != X86_INS_LEA) {
            frame.is_fixed &= source->type == X86_OP_REG && source->reg == X86_REG_RBP; /* an epilogue */
        }
        at += instruction ? instruction->size : 1;
    }
    return frame;
}

/* The operand of a call of that many bytes, if one ends there. */
static const cs_x86_op *decode_call(const guint8 code[LS_LONGEST_CALL], guint64 end, gsize size)
{
    const cs_insn *call = ls_instruction_decode(code + LS_LONGEST_CALL - size, size, end - size);
    return call && call->id == X86_INS_CALL && call->size == size ? call->detail->x86.operands : NULL;
}

guint64 ls_code_find_direct_callee(const guint8 code[LS_LONGEST_CALL], guint64 end)
{
    const cs_x86_op *callee = decode_call(code, end, DIRECT_CALL_BYTES);
    return callee && callee->type == X86_OP_IMM ? callee->imm : 0;
}

gboolean ls_code_ends_in_indirect_call(const guint8 code[LS_LONGEST_CALL])
{
    for (gsize size = 2; size <= LS_LONGEST_CALL; size++) {
        const cs_x86_op *callee = decode_call(code, 0, size);
        if (callee && callee->type != X86_OP_IMM)
            return TRUE;
    }
    return FALSE;
}

/* The jump through the global offset table may come after an endbr64, or a move of the entry's number. */
guint64 ls_code_find_stubs_slot(const guint8 code[LS_SHORT_CODE], guint64 address)
{
    const cs_insn *jump = ls_instruction_decode(code, LS_SHORT_CODE, address);
    if (jump && jump->id != X86_INS_JMP)
        jump = ls_instruction_decode(code + jump->size, LS_SHORT_CODE - jump->size, address + jump->size);
    const cs_x86_op *target = jump && jump->id == X86_INS_JMP ? jump->detail->x86.operands : NULL;
    return target && target->type == X86_OP_MEM && target->mem.base == X86_REG_RIP
               ? jump->address + jump->size + target->mem.disp
               : 0;
}

gboolean ls_code_is_signal_return(const guint8 code[LS_SHORT_CODE])
{
    const cs_insn *move = ls_instruction_decode(code, LS_SHORT_CODE, 0);
    const cs_x86_op *number = source_for(move, X86_REG_RAX);
    if (!number || number->type != X86_OP_IMM || number->imm != SYS_rt_sigreturn)
        return FALSE;
    const cs_insn *next = ls_instruction_decode(code + move->size, LS_SHORT_CODE - move->size, 0);
    return next && next->id == X86_INS_SYSCALL;
}

gboolean ls_code_is_context_return(const guint8 code[LS_SHORT_CODE])
{
    const cs_insn *instruction = ls_instruction_decode(code, LS_SHORT_CODE, 0);
    if (instruction && instruction->id == X86_INS_ENDBR64)
        instruction = ls_instruction_decode(code + instruction->size, LS_SHORT_CODE - instruction->size, 0);
    const cs_x86_op *source = source_for(instruction, X86_REG_RSP);
    return source && source->type == X86_OP_REG && source->reg == X86_REG_RBX;
}
