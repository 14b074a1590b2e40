#include "arch/frames.h"

#include "arch/aarch64/encoding.h"
#include "arch/instructions.h"

/* Whether it is that operation, from one register into another. */
static gboolean is_between(const cs_insn *instruction, arm64_insn id, arm64_reg target, arm64_reg source)
{
    const cs_arm64_op *operands = instruction ? instruction->detail->arm64.operands : NULL;
    return operands && instruction->id == id && operands[0].type == ARM64_OP_REG &&
           operands[0].reg == target && operands[1].type == ARM64_OP_REG && operands[1].reg == source;
}

static gint64 constant_of(const cs_insn *instruction)
{
    const cs_arm64_op *third = &instruction->detail->arm64.operands[2];
    return third->type == ARM64_OP_IMM ? third->imm << third->shift.value : -1;
}

LsFrameSize ls_code_measure_frame(const guint8 *code, gsize size)
{
    LsFrameSize frame = {.is_fixed = TRUE};
    gboolean has_frame_pointer = FALSE;
    for (gsize at = 0; at + LS_INSTRUCTION_SIZE <= size; at += LS_INSTRUCTION_SIZE) {
        const cs_insn *instruction = ls_instruction_decode(code + at, size - at, 0);
        if (!instruction)
            continue;
        const cs_arm64_op *first = instruction->detail->arm64.operands;
        if (is_between(instruction, ARM64_INS_MOV, ARM64_REG_X29, ARM64_REG_SP) ||
            is_between(instruction, ARM64_INS_ADD, ARM64_REG_X29, ARM64_REG_SP)) {
            frame.locals = instruction->id == ARM64_INS_ADD ? MAX(constant_of(instruction), 0) : 0;
            has_frame_pointer = TRUE;
        } else if (is_between(instruction, ARM64_INS_SUB, ARM64_REG_SP, ARM64_REG_SP) &&
                   constant_of(instruction) >= 0) {
            frame.locals += constant_of(instruction);
        } else if (has_frame_pointer && first->type == ARM64_OP_REG && first->reg == ARM64_REG_SP &&
                   instruction->id != ARM64_INS_ADD) {
            frame.is_fixed &=
                first[1].type == ARM64_OP_REG && first[1].reg == ARM64_REG_X29; /* an epilogue */
        }
    }
    return frame;
}

guint64 ls_code_find_direct_callee(const guint8 code[LS_LONGEST_CALL], guint64 end)
{
    guint32 instruction = ls_instruction_at(code, 0);
    return end % LS_INSTRUCTION_SIZE == 0 && ls_is_direct_call(instruction)
               ? ls_direct_target(instruction, end - LS_INSTRUCTION_SIZE)
               : 0;
}

gboolean ls_code_ends_in_indirect_call(const guint8 code[LS_LONGEST_CALL])
{
    return ls_indirect_kind(ls_instruction_at(code, 0)) == LS_INDIRECT_CALL;
}

/* It loads x17 from a page whose address it has put in x16, perhaps after a bti. */
guint64 ls_code_find_stubs_slot(const guint8 code[LS_SHORT_CODE], guint64 address)
{
    gsize first = ls_instruction_at(code, 0) == LS_BTI_C, second = (first + 1) * LS_INSTRUCTION_SIZE;
    guint64 page = ls_computed_address(ls_instruction_at(code, first), address + first * LS_INSTRUCTION_SIZE);
    const cs_insn *load = ls_instruction_decode(code + second, LS_SHORT_CODE - second, 0);
    const cs_arm64_op *operands =
        page && load && load->id == ARM64_INS_LDR ? load->detail->arm64.operands : NULL;
    return operands && operands[0].reg == ARM64_REG_X17 && operands[1].type == ARM64_OP_MEM &&
                   operands[1].mem.base == ARM64_REG_X16
               ? page + operands[1].mem.disp
               : 0;
}

gboolean ls_code_is_signal_return(const guint8 code[LS_SHORT_CODE])
{
    return ls_instruction_at(code, 0) == LS_MOVE_SIGRETURN && ls_instruction_at(code, 1) == LS_SVC;
}

/* It goes on with the next context, which it has in x19. A bti may come first, or a nop in its place. */
gboolean ls_code_is_context_return(const guint8 code[LS_SHORT_CODE])
{
    gsize first = (ls_instruction_at(code, 0) & ~0xfe0U) == 0xd503201f ? LS_INSTRUCTION_SIZE : 0;
    return is_between(ls_instruction_decode(code + first, LS_SHORT_CODE - first, 0), ARM64_INS_MOV,
                      ARM64_REG_X0, ARM64_REG_X19);
}
