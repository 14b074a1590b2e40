#include "arch/detour.h"

#include "arch/aarch64/encoding.h"
#include "arch/code-writer.h"

enum { GATE_SIZE = 24, SCRATCH = 16, JUMP_WIDTH = 26, DISTANCE_SHIFT = 5 };

#define JUMP UINT32_C(0x14000000)
#define LOAD_LITERAL UINT32_C(0x58000000)

static void put(LsCodeWriter *out, guint32 instruction)
{
    ls_code_write(out, &instruction, sizeof instruction);
}

static void put_jump(LsCodeWriter *out, guint64 to)
{
    guint64 from = out->address + out->size;
    guint32 jump = JUMP | ((to - from) / LS_INSTRUCTION_SIZE & ((1U << JUMP_WIDTH) - 1));
    out->has_failed |= ls_direct_target(jump, from) != to;
    put(out, jump);
}

static void put_load(LsCodeWriter *out, guint number, guint64 value)
{
    put(out, LOAD_LITERAL | 2 << DISTANCE_SHIFT | number);
    put(out, JUMP | 3);
    put(out, value);
    put(out, value >> 32);
}

static void move_instruction(LsCodeWriter *out, guint32 instruction, guint64 address)
{
    guint64 target = ls_direct_target(instruction, address),
            computed = ls_computed_address(instruction, address);
    gboolean is_literal_load = (instruction & 0x3b000000) == 0x18000000;
    out->has_failed |=
        is_literal_load || instruction == LS_SVC || ls_indirect_kind(instruction) == LS_INDIRECT_CALL;
    if (ls_is_conditional(instruction)) {
        /* It has no reach, so it goes to a jump, which is otherwise skipped. */
        guint32 distance = ((1U << ls_distance_width(instruction)) - 1) << DISTANCE_SHIFT;
        put(out, (instruction & ~distance) | 2 << DISTANCE_SHIFT);
        put(out, JUMP | 2);
    } else if (ls_is_direct_call(instruction)) {
        /* It returns into the function, since the island has no unwind tables. */
        put_load(out, LS_DWARF_RETURN, address + LS_INSTRUCTION_SIZE);
    }
    if (target)
        put_jump(out, target);
    else if (computed)
        put_load(out, instruction & 31, computed);
    else
        put(out, instruction);
}

/* bti, or paciasp and its like. In a guarded module, a call through a pointer must arrive at one. */
static gboolean marks_target(guint32 instruction)
{
    return (instruction & ~0xc0U) == 0xd503241f || (instruction & ~0x40U) == 0xd503233f;
}

static gboolean branches_to(const guint8 *code, LsRange function, guint64 target)
{
    for (guint64 at = function.start; at + LS_INSTRUCTION_SIZE <= function.end; at += LS_INSTRUCTION_SIZE) {
        if (ls_direct_target(ls_instruction_at(code + (at - function.start), 0), at) == target)
            return TRUE;
    }
    return FALSE;
}

gboolean ls_detour_make(const guint8 *code, LsRange function, guint64 place, guint64 target,
                        gboolean is_query, LsDetourCode *detour)
{
    *detour = (LsDetourCode){.resume = place + GATE_SIZE};
    LsCodeWriter out = {(guint8 *)detour->words, place};
    /* Any call may pass through a stub that changes x16. */
    put_load(&out, SCRATCH, target);
    put(&out, 0xc8dffe10); /* ldar x16, [x16] */
    put(&out, 0xd61f0200); /* br x16 */

    gboolean is_marked = marks_target(ls_instruction_at(code, 0));
    guint64 at = function.start;
    for (int i = 0; i <= is_marked; i++, at += LS_INSTRUCTION_SIZE)
        move_instruction(&out, ls_instruction_at(code, i), at);
    put_jump(&out, at);

    memcpy(&detour->original, code, sizeof detour->original);
    detour->jumping = detour->original;
    LsCodeWriter start = {(guint8 *)&detour->jumping, function.start};
    if (is_marked)
        put(&start, LS_BTI_C);
    put_jump(&start, place);
    return !out.has_failed && !start.has_failed && at <= function.end &&
           !(is_marked && branches_to(code, function, function.start + LS_INSTRUCTION_SIZE));
}
