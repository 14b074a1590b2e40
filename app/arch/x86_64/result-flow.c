#include "arch/result-flow.h"

#include "arch/instructions.h"

enum { RESULT_REGISTER = 0, FIRST_ARGUMENT_REGISTER = 5, N_GENERAL_REGISTERS = 16 };

/* DWARF's number for a register or a part of it, or -1. */
static int number_of(x86_reg name)
{
    static const x86_reg names[N_GENERAL_REGISTERS][4] = {
        {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL},
        {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
        {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
        {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
        {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
        {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
        {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
        {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
        {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
        {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
        {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
        {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
    };
    for (int number = 0; number < N_GENERAL_REGISTERS; number++) {
        for (gsize part = 0; part < G_N_ELEMENTS(names[number]); part++) {
            if (names[number][part] == name)
                return number;
        }
    }
    return -1;
}

static guint32 bit_of(x86_reg name)
{
    int number = number_of(name);
    return number < 0 ? 0 : 1U << number;
}

static gboolean is_in_frame(const cs_x86_op *operand)
{
    return operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
           (operand->mem.base == X86_REG_RBP || operand->mem.base == X86_REG_RSP);
}

static gboolean is_slot(const LsResultFlow *flow, const cs_x86_op *operand)
{
    return flow->has_slot && is_in_frame(operand) && number_of(operand->mem.base) == (int)flow->slot_base &&
           operand->mem.disp == flow->slot_offset;
}

static gboolean holds_value(const LsResultFlow *flow, const cs_x86_op *operand)
{
    return operand->size == sizeof(guint64) &&
           (operand->type == X86_OP_REG ? (flow->registers & bit_of(operand->reg)) != 0
                                        : is_slot(flow, operand));
}

static void forget_written(LsResultFlow *flow, const cs_insn *instruction)
{
    cs_regs read, written;
    guint8 n_read = 0, n_written = 0;
    if (cs_regs_access(ls_decoder_get(), instruction, read, &n_read, written, &n_written) != CS_ERR_OK)
        flow->registers = 0;
    for (guint i = 0; i < n_written; i++) {
        flow->registers &= ~bit_of(written[i]);
        flow->has_slot &= number_of(written[i]) != (int)flow->slot_base;
    }
    const cs_x86_op *target = instruction->detail->x86.operands;
    if (instruction->detail->x86.op_count && instruction->id != X86_INS_CMP && is_slot(flow, target))
        flow->has_slot = FALSE;
}

LsResultFlow ls_result_flow_begin(guint64 return_address)
{
    return (LsResultFlow){return_address, 1U << RESULT_REGISTER};
}

LsFlowStep ls_result_flow_step(LsResultFlow *flow, const guint8 code[LS_LONGEST_INSTRUCTION])
{
    const cs_insn *instruction = ls_instruction_decode(code, LS_LONGEST_INSTRUCTION, flow->address);
    if (!instruction || (!flow->registers && !flow->has_slot))
        return LS_FLOW_ENDED;
    const cs_x86_op *operands = instruction->detail->x86.operands;
    flow->address += instruction->size;
    if (instruction->id == X86_INS_RET)
        return flow->registers & 1U << RESULT_REGISTER ? LS_FLOW_RETURNED : LS_FLOW_ENDED;
    if (instruction->id == X86_INS_JMP) {
        flow->address = operands[0].imm;
        return operands[0].type == X86_OP_IMM ? LS_FLOW_ON : LS_FLOW_ENDED;
    }
    if (instruction->id == X86_INS_CALL) {
        gboolean is_passed =
            operands[0].type == X86_OP_IMM && flow->registers & 1U << FIRST_ARGUMENT_REGISTER;
        flow->callee = operands[0].imm;
        flow->registers &= LS_PRESERVED_REGISTERS;
        return is_passed ? LS_FLOW_PASSED : LS_FLOW_ON;
    }
    gboolean is_copy = instruction->id == X86_INS_MOV && holds_value(flow, &operands[1]);
    forget_written(flow, instruction);
    if (is_copy && operands[0].type == X86_OP_REG) {
        flow->registers |= bit_of(operands[0].reg);
    } else if (is_copy && is_in_frame(&operands[0])) {
        flow->has_slot = TRUE;
        flow->slot_base = number_of(operands[0].mem.base);
        flow->slot_offset = operands[0].mem.disp;
    }
    return LS_FLOW_ON;
}
