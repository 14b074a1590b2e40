#include "arch/bit-getter.h"

#include "arch/aarch64/encoding.h"
#include "arch/instructions.h"

static gboolean is_result(const cs_arm64_op *operand)
{
    return operand->type == ARM64_OP_REG && (operand->reg == ARM64_REG_W0 || operand->reg == ARM64_REG_X0);
}

/* Which bit of a byte it leaves in the result, or -1. */
static gint64 find_kept_bit(const cs_insn *instruction)
{
    const cs_arm64_op *operands = instruction->detail->arm64.operands;
    if (!is_result(&operands[1]) || operands[2].type != ARM64_OP_IMM)
        return -1;
    if (instruction->id == ARM64_INS_AND && operands[2].imm == 1)
        return 0;
    gboolean keeps_one = (instruction->id == ARM64_INS_UBFX && operands[3].imm == 1) ||
                         (instruction->id == ARM64_INS_LSR && operands[2].imm == 7);
    return keeps_one && operands[2].imm < 8 ? operands[2].imm : -1;
}

/* Up to the first return, which follows the tests of its argument. */
int ls_find_returned_bit(const guint8 *code, gsize size)
{
    gint64 byte = -1, bit = -1;
    for (gsize at = 0; at + LS_INSTRUCTION_SIZE <= size; at += LS_INSTRUCTION_SIZE) {
        guint32 word = ls_instruction_at(code + at, 0);
        if (ls_indirect_kind(word) == LS_INDIRECT_RETURN)
            return byte >= 0 && byte < G_MAXUINT8 && bit >= 0 ? (int)(8 * byte + bit) : -1;
        const cs_insn *instruction = ls_instruction_decode(code + at, size - at, at);
        const cs_arm64_op *operands = instruction ? instruction->detail->arm64.operands : NULL;
        if (!operands || !(ls_is_direct_call(word) || (is_result(operands) && !ls_is_conditional(word))))
            continue;
        bit = bit < 0 ? find_kept_bit(instruction) : -1;
        if (bit < 0)
            byte = instruction->id == ARM64_INS_LDRB ? operands[1].mem.disp : -1;
    }
    return -1;
}
