#include "arch/effects.h"

#include "arch/aarch64/encoding.h"
#include "arch/instructions.h"

enum { WORD = sizeof(guint64), LARGEST_OPERAND = 64 };

/* Writing the lower half clears the upper one. */
static guint number_of(unsigned name)
{
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return name - ARM64_REG_X0;
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
        return name - ARM64_REG_W0;
    return name == ARM64_REG_X29   ? LS_DWARF_FP
           : name == ARM64_REG_X30 ? LS_DWARF_RETURN
           : name == ARM64_REG_SP  ? LS_DWARF_SP
                                   : LS_NO_REGISTER;
}

static guint size_of(unsigned name)
{
    switch (cs_reg_name(ls_decoder_get(), name)[0]) {
    case 'b':
    case 'h':
        return 1;
    case 's':
    case 'w':
        return WORD / 2;
    case 'q':
    case 'v':
        return 2 * WORD;
    case 'z':
        return LARGEST_OPERAND;
    default:
        return WORD;
    }
}

/* These do not need Capstone, whose version 4 does not know those that authenticate. */
static gboolean describe_flow(guint32 instruction, LsEffect *effect)
{
    static const LsFlow indirect[] = {LS_FLOW_JUMP, LS_FLOW_CALL, LS_FLOW_RETURN, LS_FLOW_ON};
    effect->target = ls_direct_target(instruction, effect->address);
    if (effect->target)
        effect->flow = ls_is_direct_call(instruction)   ? LS_FLOW_CALL
                       : ls_is_conditional(instruction) ? LS_FLOW_BRANCH
                                                        : LS_FLOW_JUMP;
    else
        effect->flow = instruction == LS_SVC ? LS_FLOW_ON_SLOWLY : indirect[ls_indirect_kind(instruction)];
    if (!effect->target && (effect->flow == LS_FLOW_JUMP || effect->flow == LS_FLOW_CALL))
        effect->target_register = ls_indirect_register(instruction);
    return effect->flow != LS_FLOW_ON;
}

/* The registers that it moves come before the operand in memory. */
static void describe_access(const cs_insn *instruction, const cs_arm64_op *memory, LsEffect *effect)
{
    const cs_arm64 *arm = &instruction->detail->arm64;
    gboolean is_load = g_str_has_prefix(instruction->mnemonic, "ld"),
             is_store = g_str_has_prefix(instruction->mnemonic, "st");
    for (const cs_arm64_op *moved = arm->operands; moved < memory; moved++) {
        if (moved->type != ARM64_OP_REG)
            continue;
        effect->size += size_of(moved->reg);
        effect->written |= is_store ? 0 : LS_REGISTER_BIT(number_of(moved->reg));
    }
    effect->base = number_of(memory->mem.base);
    effect->index = number_of(memory->mem.index);
    effect->scale = 1U << memory->shift.value;
    effect->displacement = memory->mem.disp;
    effect->written |= arm->writeback ? LS_REGISTER_BIT(effect->base) : 0;
    effect->may_store = effect->size && !is_load;
    effect->is_move = memory == arm->operands + 1 && effect->size == WORD && !arm->writeback &&
                      (instruction->id == ARM64_INS_LDR || instruction->id == ARM64_INS_LDUR ||
                       instruction->id == ARM64_INS_STR || instruction->id == ARM64_INS_STUR);
    effect->source = effect->is_move && is_store ? number_of(arm->operands[0].reg) : LS_NO_REGISTER;
}

static void describe_calculation(const cs_insn *instruction, LsEffect *effect)
{
    static const char *const tests[] = {"ccmn", "ccmp", "cmn", "cmp", "tst", NULL};
    const cs_arm64 *arm = &instruction->detail->arm64;
    const cs_arm64_op *target = &arm->operands[0], *source = &arm->operands[1], *constant = &arm->operands[2];
    if (!arm->op_count || target->type != ARM64_OP_REG || g_strv_contains(tests, instruction->mnemonic))
        return;
    effect->written = LS_REGISTER_BIT(number_of(target->reg));
    guint from = arm->op_count > 1 && source->type == ARM64_OP_REG ? number_of(source->reg) : LS_NO_REGISTER;
    effect->is_move = instruction->id == ARM64_INS_MOV && size_of(target->reg) == WORD;
    effect->source = effect->is_move ? from : LS_NO_REGISTER;
    /* Taking the address of a place in the frame counts as an operand there. */
    gboolean adds = arm->op_count == 3 && constant->type == ARM64_OP_IMM &&
                    (instruction->id == ARM64_INS_ADD || instruction->id == ARM64_INS_SUB);
    if ((from == LS_DWARF_SP || from == LS_DWARF_FP) && (adds || effect->is_move) &&
        number_of(target->reg) < LS_DWARF_FP) {
        effect->is_move = FALSE;
        effect->size = 1;
        effect->base = from;
        effect->displacement =
            adds ? (constant->imm << constant->shift.value) * (instruction->id == ARM64_INS_SUB ? -1 : 1) : 0;
    }
}

gboolean ls_effect_decode(const guint8 code[LS_LONGEST_INSTRUCTION], guint64 address, LsEffect *effect)
{
    *effect = (LsEffect){address,
                         address + LS_INSTRUCTION_SIZE,
                         .target_register = LS_NO_REGISTER,
                         .source = LS_NO_REGISTER,
                         .base = LS_NO_REGISTER,
                         .index = LS_NO_REGISTER};
    if (address % LS_INSTRUCTION_SIZE != 0)
        return FALSE;
    if (describe_flow(ls_instruction_at(code, 0), effect))
        return TRUE;
    const cs_insn *instruction = ls_instruction_decode(code, LS_LONGEST_INSTRUCTION, address);
    if (!instruction)
        return FALSE;
    const cs_arm64 *arm = &instruction->detail->arm64;
    const cs_arm64_op *memory = arm->operands;
    while (memory < arm->operands + arm->op_count && memory->type != ARM64_OP_MEM)
        memory++;
    if (memory < arm->operands + arm->op_count)
        describe_access(instruction, memory, effect);
    else
        describe_calculation(instruction, effect);
    /* One step takes a thread past the store that belongs to it too. */
    effect->may_store |= ls_is_exclusive(ls_instruction_at(code, 0));
    return TRUE;
}
