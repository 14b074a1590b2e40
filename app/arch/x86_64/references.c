#include "arch/references.h"

#include "arch/instructions.h"
#include "base/range-index.h"

#include <string.h>

static void add_references(LsCode code, const cs_insn *instruction, GArray *references)
{
    const cs_x86 *x86 = &instruction->detail->x86;
    gboolean is_call = cs_insn_group(ls_decoder_get(), instruction, CS_GRP_JUMP) ||
                       cs_insn_group(ls_decoder_get(), instruction, CS_GRP_CALL);
    for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count; operand++) {
        LsReference reference = {0, is_call};
        if (operand->type == X86_OP_IMM && (is_call || (code.is_fixed && operand->imm % LS_SMALLEST_PAGE)))
            reference.address = operand->imm;
        else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            reference.address = instruction->address + instruction->size + operand->mem.disp;
        else if (operand->type == X86_OP_MEM && code.is_fixed && operand->mem.segment == X86_REG_INVALID)
            reference.address = operand->mem.disp;
        if (reference.address)
            g_array_append_val(references, reference);
    }
}

GArray *ls_code_list_references(LsCode code)
{
    GArray *references = g_array_new(FALSE, FALSE, sizeof(LsReference));
    for (guint64 at = code.range.start; at < code.range.end;) {
        const cs_insn *instruction =
            ls_instruction_decode(code.bytes + (at - code.range.start), code.range.end - at, at);
        if (instruction)
            add_references(code, instruction, references);
        at += instruction ? instruction->size : 1;
    }
    return references;
}

static inline gboolean touches(const GArray *targets, LsRange all, guint64 start, guint64 end)
{
    if (end <= all.start || start >= all.end)
        return FALSE;
    return g_array_index(targets, LsRange, ls_count_starts_up_to(targets, end - 1) - 1).end > start;
}

gboolean ls_code_may_refer(LsCode code, const GArray *targets)
{
    enum { LONGEST_CONSTANT = 4, SHORT_JUMP = 128 };
    if (!targets->len)
        return FALSE;
    LsRange all = {g_array_index(targets, LsRange, 0).start,
                   g_array_index(targets, LsRange, targets->len - 1).end};
    if (touches(targets, all, code.range.start - MIN(code.range.start, SHORT_JUMP),
                code.range.end + SHORT_JUMP))
        return TRUE;
    /* Any four bytes could be a distance from the instruction's end, before which a constant may come. */
    for (guint64 next = code.range.start + sizeof(gint32); next <= code.range.end; next++) {
        gint32 value;
        memcpy(&value, code.bytes + (next - sizeof value - code.range.start), sizeof value);
        if (touches(targets, all, next + value, next + value + LONGEST_CONSTANT + 1) ||
            (code.is_fixed && touches(targets, all, value, value + 1L)))
            return TRUE;
    }
    return FALSE;
}
