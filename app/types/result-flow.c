#include "types/result-flow.h"

LsResultFlow ls_result_flow_begin(guint64 return_address)
{
    return (LsResultFlow){return_address, LS_REGISTER_BIT(LS_RESULT_REGISTER), LS_NO_REGISTER};
}

static gboolean is_in_register(const LsResultFlow *flow, guint number)
{
    return number != LS_NO_REGISTER && flow->registers >> number & 1;
}

static void follow_data(LsResultFlow *flow, const LsEffect *effect)
{
    gboolean is_in_frame = effect->size && effect->index == LS_NO_REGISTER &&
                           (effect->base == LS_DWARF_FP || effect->base == LS_DWARF_SP);
    gboolean is_at_slot =
        is_in_frame && effect->base == flow->slot_base && effect->displacement == flow->slot_offset;
    gboolean is_copied =
        effect->is_move && (is_in_register(flow, effect->source) || (is_at_slot && !effect->may_store));
    flow->registers &= ~effect->written;
    if ((is_at_slot && effect->may_store) || effect->written >> flow->slot_base & 1)
        flow->slot_base = LS_NO_REGISTER;
    if (is_copied && !effect->may_store) {
        flow->registers |= effect->written;
    } else if (is_copied && is_in_frame) {
        flow->slot_base = effect->base;
        flow->slot_offset = effect->displacement;
    }
}

LsResultFate ls_result_flow_step(LsResultFlow *flow, const guint8 code[LS_LONGEST_INSTRUCTION])
{
    LsEffect effect;
    if ((!flow->registers && flow->slot_base == LS_NO_REGISTER) ||
        !ls_effect_decode(code, flow->address, &effect))
        return LS_RESULT_GONE;
    flow->address = effect.flow == LS_FLOW_JUMP ? effect.target : effect.next;
    if (effect.flow == LS_FLOW_RETURN)
        return is_in_register(flow, LS_RESULT_REGISTER) ? LS_RESULT_RETURNED : LS_RESULT_GONE;
    if (effect.flow == LS_FLOW_CALL) {
        gboolean is_passed = effect.target && is_in_register(flow, LS_FIRST_ARGUMENT);
        flow->callee = effect.target;
        flow->registers &= LS_PRESERVED_REGISTERS;
        return is_passed ? LS_RESULT_PASSED : LS_RESULT_KEPT;
    }
    follow_data(flow, &effect);
    return flow->address ? LS_RESULT_KEPT : LS_RESULT_GONE;
}
