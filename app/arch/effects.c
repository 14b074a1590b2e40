#include "arch/effects.h"

guint64 ls_effect_locate(const LsEffect *effect, const LsFrameRegisters *registers)
{
    gboolean has_base = effect->base != LS_NO_REGISTER, has_index = effect->index != LS_NO_REGISTER;
    if (!effect->size || effect->is_thread_local || (has_base && !ls_frame_knows(registers, effect->base)) ||
        (has_index && !ls_frame_knows(registers, effect->index)))
        return 0;
    return (has_base ? registers->values[effect->base] : 0) +
           (has_index ? registers->values[effect->index] * effect->scale : 0) + effect->displacement;
}
