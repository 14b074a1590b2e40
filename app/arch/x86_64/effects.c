#include "arch/effects.h"

#include "arch/instructions.h"

static guint number_of(x86_reg name)
{
    /* Writing the lower half clears the upper one. */
    static const x86_reg names[][2] = {
        {X86_REG_RAX, X86_REG_EAX},  {X86_REG_RDX, X86_REG_EDX},  {X86_REG_RCX, X86_REG_ECX},
        {X86_REG_RBX, X86_REG_EBX},  {X86_REG_RSI, X86_REG_ESI},  {X86_REG_RDI, X86_REG_EDI},
        {X86_REG_RBP, X86_REG_EBP},  {X86_REG_RSP, X86_REG_ESP},  {X86_REG_R8, X86_REG_R8D},
        {X86_REG_R9, X86_REG_R9D},   {X86_REG_R10, X86_REG_R10D}, {X86_REG_R11, X86_REG_R11D},
        {X86_REG_R12, X86_REG_R12D}, {X86_REG_R13, X86_REG_R13D}, {X86_REG_R14, X86_REG_R14D},
        {X86_REG_R15, X86_REG_R15D},
    };
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        if (name == names[i][0] || name == names[i][1])
            return i;
    }
    return LS_NO_REGISTER;
}

static LsFlow flow_of(const cs_insn *instruction)
{
    csh decoder = ls_decoder_get();
    if (cs_insn_group(decoder, instruction, CS_GRP_RET))
        return LS_FLOW_RETURN;
    if (cs_insn_group(decoder, instruction, CS_GRP_CALL))
        return LS_FLOW_CALL;
    if (cs_insn_group(decoder, instruction, CS_GRP_JUMP))
        return instruction->id == X86_INS_JMP ? LS_FLOW_JUMP : LS_FLOW_BRANCH;
    /* A step over pushf would hand the program the trap flag, and one over popf would leave it set. */
    bool is_unfit_for_step = instruction->id == X86_INS_SYSCALL || instruction->id == X86_INS_INT ||
                             g_str_has_prefix(instruction->mnemonic, "rep") ||
                             g_str_has_prefix(instruction->mnemonic, "pushf") ||
                             g_str_has_prefix(instruction->mnemonic, "popf");
    return is_unfit_for_step ? LS_FLOW_ON_SLOWLY : LS_FLOW_ON;
}

static void describe_memory(const cs_x86_op *operand, LsEffect *effect)
{
    effect->size = MAX(operand->size, 1);
    effect->is_thread_local = operand->mem.segment == X86_REG_FS;
    effect->base = number_of(operand->mem.base);
    effect->index = number_of(operand->mem.index);
    effect->scale = operand->mem.scale;
    effect->displacement = operand->mem.disp + (operand->mem.base == X86_REG_RIP ? (gint64)effect->next : 0);
}

gboolean ls_effect_decode(const guint8 code[LS_LONGEST_INSTRUCTION], guint64 address, LsEffect *effect)
{
    const cs_insn *instruction = ls_instruction_decode(code, LS_LONGEST_INSTRUCTION, address);
    *effect = (LsEffect){address, address + (instruction ? instruction->size : 1),
                         .target_register = LS_NO_REGISTER};
    if (!instruction)
        return FALSE;
    effect->flow = flow_of(instruction);
    const cs_x86 *x86 = &instruction->detail->x86;
    gboolean goes_elsewhere = effect->flow >= LS_FLOW_CALL && effect->flow != LS_FLOW_RETURN;
    for (int i = x86->op_count; i-- > 0;) {
        const cs_x86_op *operand = &x86->operands[i];
        if (operand->type == X86_OP_MEM)
            describe_memory(operand, effect);
        else if (goes_elsewhere && operand->type == X86_OP_IMM)
            effect->target = operand->imm;
        else if (goes_elsewhere)
            effect->target_register = number_of(operand->reg);
    }
    /* Capstone 4 is often wrong about how an operand in memory is used. A destination comes first. */
    effect->may_store = effect->size && !goes_elsewhere && instruction->id != X86_INS_CMP &&
                        instruction->id != X86_INS_PUSH && instruction->id != X86_INS_NOP &&
                        (x86->operands[0].type == X86_OP_MEM || instruction->id == X86_INS_XCHG);
    effect->is_move = instruction->id == X86_INS_MOV && x86->operands[1].size == sizeof(guint64);
    effect->source = effect->is_move && x86->operands[1].type == X86_OP_REG ? number_of(x86->operands[1].reg)
                                                                            : LS_NO_REGISTER;
    cs_regs read, written;
    guint8 n_read = 0, n_written = 0;
    cs_regs_access(ls_decoder_get(), instruction, read, &n_read, written, &n_written);
    for (int i = 0; i < n_written; i++)
        effect->written |= LS_REGISTER_BIT(number_of(written[i]));
    return TRUE;
}
