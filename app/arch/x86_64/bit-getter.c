#include "arch/bit-getter.h"

#include "arch/instructions.h"

static gboolean sets_result(const cs_x86 *operation)
{
    const cs_x86_op *first = &operation->operands[0];
    return operation->op_count && first->type == X86_OP_REG && first->access & CS_AC_WRITE &&
           (first->reg == X86_REG_AL || first->reg == X86_REG_EAX || first->reg == X86_REG_RAX);
}

/* Up to the first return, which follows the tests of its argument. */
int ls_find_returned_bit(const guint8 *code, gsize size)
{
    gint64 byte = -1, shift = 0;
    gboolean is_masked = FALSE;
    const cs_insn *instruction;
    for (gsize at = 0; (instruction = ls_instruction_decode(code + at, size - at, at));
         at += instruction->size) {
        const cs_x86 *operation = &instruction->detail->x86;
        const cs_x86_op *source = &operation->operands[1];
        if (instruction->id == X86_INS_RET)
            return byte >= 0 && byte < G_MAXUINT8 && shift < 8 && (is_masked || shift == 7)
                       ? (int)(8 * byte + shift)
                       : -1;
        if (instruction->id != X86_INS_CALL && !sets_result(operation))
            continue;
        gboolean has_constant = operation->op_count == 2 && source->type == X86_OP_IMM && !is_masked;
        if (instruction->id == X86_INS_SHR && has_constant) {
            shift += source->imm;
        } else if (instruction->id == X86_INS_AND && has_constant && source->imm == 1) {
            is_masked = TRUE;
        } else if (instruction->id != X86_INS_MOVZX || source->type != X86_OP_REG ||
                   source->reg != X86_REG_AL) {
            gboolean loads_byte =
                instruction->id == X86_INS_MOVZX && source->type == X86_OP_MEM && source->size == 1;
            byte = loads_byte ? source->mem.disp : -1;
            shift = 0;
            is_masked = FALSE;
        }
    }
    return -1;
}
