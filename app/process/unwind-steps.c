/* libdwfl finds each frame's rules. Its own walk will not do: it does not tell where a register was saved,
 * nor a whole stack from a cut one, and before 0.188 not even where a frame lies. */
#include "process/unwind-steps.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

static gboolean is_copied(const LsStackCopy *copy, guint64 address)
{
    guint64 offset = address - copy->registers.values[LS_DWARF_SP];
    return offset < copy->bytes->len && copy->bytes->len - offset >= WORD;
}

guint64 ls_walk_load(Walk *walk, guint64 address)
{
    const LsStackCopy *copy = walk->copy;
    guint64 word = 0;
    if (is_copied(copy, address)) {
        memcpy(&word, copy->bytes->data + (address - copy->registers.values[LS_DWARF_SP]), WORD);
    } else if (copy->image) {
        if (address - walk->page_start >= sizeof walk->page) {
            walk->page_start = address & -(guint64)LS_SMALLEST_PAGE;
            ls_image_read(copy->image, walk->page_start, walk->page, sizeof walk->page);
        }
        word = walk->page[(address - walk->page_start) / WORD];
    }
    return word;
}

LsUnwoundFrame *ls_walk_frame_at(const Walk *walk, guint depth)
{
    return &g_array_index(walk->frames, LsUnwoundFrame, depth);
}

/* Knows the expressions of compilers and of libc, which need no stack of operands. */
static gboolean evaluate(Walk *walk, const Dwarf_Op *operations, size_t count, guint64 cfa, guint64 *value)
{
    for (const Dwarf_Op *op = operations; op < operations + count; op++) {
        gboolean is_numbered = op->atom == DW_OP_bregx || op->atom == DW_OP_regx;
        guint64 number = is_numbered ? op->number : (guint64)(op->atom - DW_OP_breg0);
        if (op->atom == DW_OP_call_frame_cfa)
            *value = cfa;
        else if (op->atom == DW_OP_plus_uconst)
            *value += op->number;
        else if (op->atom == DW_OP_deref)
            *value = ls_walk_load(walk, *value);
        else if (ls_frame_knows(&walk->registers, number))
            *value = walk->registers.values[number] + (is_numbered ? op->number2 : op->number);
        else if (op->atom != DW_OP_stack_value)
            return FALSE;
    }
    return count > 0;
}

guint64 ls_walk_restore_register(Walk *walk, Dwarf_Frame *rules, guint64 cfa, int number,
                                 LsFrameRegisters *caller)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    guint64 value = 0;
    if (dwarf_frame_register(rules, number, room, &operations, &count) != 0)
        return 0;
    /* Older versions of libdw call a preserved register undefined if the tables do not mention it. */
    if (count == 0 && (!operations || LS_PRESERVED_REGISTERS >> number & 1) &&
        ls_frame_knows(&walk->registers, number))
        ls_frame_set(caller, number, walk->registers.values[number]);
    if (!operations || !evaluate(walk, operations, count, cfa, &value))
        return 0;
    gboolean is_saved =
        operations[count - 1].atom != DW_OP_stack_value && operations[count - 1].atom != DW_OP_regx;
    ls_frame_set(caller, number, is_saved ? ls_walk_load(walk, value) : value);
    return is_saved ? value : 0;
}

guint64 ls_walk_strip(guint64 return_address)
{
    return ls_strip_signature(return_address) &
           (LS_HAS_LINK_REGISTER ? (1UL << LS_ADDRESS_BITS) - 1 : G_MAXUINT64);
}

static LsUnwoundFrame *last_frame(const Walk *walk)
{
    return ls_walk_frame_at(walk, walk->frames->len - 1);
}

/* `caller` has the return address in the place where the tables describe it. */
static Step return_to(Walk *walk, LsFrameRegisters caller, guint64 sp, gboolean is_signal)
{
    LsUnwoundFrame *frame = last_frame(walk);
    frame->return_address = ls_walk_strip(caller.values[LS_DWARF_RETURN]);
    if (!frame->return_address)
        return ls_frame_knows(&caller, LS_DWARF_RETURN) ? STEP_FAILED : STEP_AT_ROOT;
    caller.known &= ~LS_REGISTER_BIT(LS_DWARF_RETURN);
    ls_frame_set(&caller, LS_DWARF_PC, frame->return_address - !is_signal);
    ls_frame_set(&caller, LS_DWARF_SP, sp);
    walk->registers = caller;
    return STEP_ON;
}

static gboolean leaves_alone(Dwarf_Frame *rules, int number)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    return dwarf_frame_register(rules, number, room, &operations, &count) == 0 && !operations;
}

gboolean ls_walk_find_cfa(Walk *walk, Dwarf_Frame *rules, guint64 *cfa)
{
    Dwarf_Op *operations;
    size_t count;
    return dwarf_frame_cfa(rules, &operations, &count) == 0 && evaluate(walk, operations, count, 0, cfa);
}

static Step step(Walk *walk, Dwarf_Frame *rules)
{
    guint64 cfa = 0;
    if (!ls_walk_find_cfa(walk, rules, &cfa))
        return ls_frame_knows(&walk->registers, LS_DWARF_FP) ? STEP_FAILED : STEP_NEEDS_FRAME_POINTER;
    LsUnwoundFrame *frame = last_frame(walk);
    LsFrameRegisters caller = {0};
    for (int number = 0; number <= LS_DWARF_RETURN; number++) {
        frame->return_slot = ls_walk_restore_register(walk, rules, cfa, number, &caller);
        frame->slots[number] = LS_PRESERVED_REGISTERS >> number & 1 ? frame->return_slot : 0;
    }
    bool is_signal = false;
    dwarf_frame_info(rules, NULL, NULL, &is_signal);
    /* What a signal interrupted may lie on another stack. */
    frame->end = cfa >= walk->registers.values[LS_DWARF_SP] + LS_CALL_PUSHES &&
                         (!is_signal || is_copied(walk->copy, cfa))
                     ? cfa
                     : 0;
    if (LS_HAS_LINK_REGISTER && !ls_frame_knows(&caller, LS_DWARF_RETURN) &&
        leaves_alone(rules, LS_DWARF_RETURN))
        return walk->frames->len == 1 ? STEP_NEEDS_LINK_REGISTER : STEP_FAILED;
    return return_to(walk, caller, cfa, is_signal);
}

gboolean ls_walk_follows_call(const Walk *walk, guint64 address, guint64 function)
{
    guint8 code[LS_LONGEST_CALL + LS_SHORT_CODE], start[LS_SHORT_CODE];
    if (!ls_unwind_tables_read_code(walk->tables, address - LS_LONGEST_CALL, code, sizeof code))
        return FALSE;
    guint64 callee = ls_code_find_direct_callee(code, address);
    if (ls_unwind_tables_read_code(walk->tables, callee, start, sizeof start))
        return !function || callee == function || ls_code_find_stubs_slot(start, callee);
    return ls_code_ends_in_indirect_call(code) || ls_code_is_signal_return(code + LS_LONGEST_CALL);
}

/* The kernel's code for the return is in no file. But the frame pointer leads to a copy of two saved
 * registers. */
static gboolean is_in_signal_frame(Walk *walk)
{
    guint64 saved = walk->registers.values[LS_DWARF_SP] + LS_SIGNAL_FRAME_REGISTERS,
            record = walk->registers.values[LS_DWARF_FP];
    return LS_SIGNAL_FRAME_REGISTERS && walk->frames->len > 1 && record - saved < LARGEST_ALLOCA &&
           ls_walk_load(walk, record + WORD) &&
           ls_walk_load(walk, record) == ls_walk_load(walk, saved + (guint64)LS_DWARF_FP * WORD) &&
           ls_walk_load(walk, record + WORD) == ls_walk_load(walk, saved + (guint64)LS_DWARF_RETURN * WORD);
}

static Step step_through_signal(Walk *walk)
{
    guint64 saved = walk->registers.values[LS_DWARF_SP] + LS_SIGNAL_FRAME_REGISTERS;
    for (guint number = 0; number < LS_N_DWARF_REGISTERS; number++) {
        guint64 slot = saved + (guint64)number * WORD;
        ls_frame_set(&walk->registers, number, ls_walk_load(walk, slot));
        last_frame(walk)->slots[number] = LS_PRESERVED_REGISTERS >> number & 1 ? slot : 0;
    }
    guint64 sp = walk->registers.values[LS_DWARF_SP];
    last_frame(walk)->end = sp > saved && is_copied(walk->copy, sp) ? sp : 0;
    return sp ? STEP_ON : STEP_FAILED;
}

/* libc's clone(), in which posix_spawn() waits, has no rules at its system call, and no frame. On AArch64,
 * neither have the linker's stubs, nor a signal's return. */
static Step step_without_rules(Walk *walk)
{
    LsFrameRegisters caller = walk->registers;
    guint64 sp = caller.values[LS_DWARF_SP];
    if (is_in_signal_frame(walk))
        return step_through_signal(walk);
    if (!LS_HAS_LINK_REGISTER) {
        if (!walk->limits.guesses || walk->frames->len > 1)
            return STEP_FAILED;
        caller.values[LS_DWARF_RETURN] = ls_walk_load(walk, sp);
    } else if (!ls_frame_knows(&caller, LS_DWARF_RETURN)) {
        return walk->frames->len == 1 ? STEP_NEEDS_LINK_REGISTER : STEP_FAILED;
    }
    if (!ls_walk_follows_call(walk, ls_walk_strip(caller.values[LS_DWARF_RETURN]), 0))
        return STEP_FAILED;
    return return_to(walk, caller, last_frame(walk)->end = sp + LS_CALL_PUSHES, FALSE);
}

Step ls_walk_on(Walk *walk)
{
    const guint64 *pc = &walk->registers.values[LS_DWARF_PC];
    while (walk->frames->len < walk->limits.max_depth &&
           (!walk->limits.code.end || ls_range_contains(walk->limits.code, *pc))) {
        Dwarf_Frame *rules = ls_unwind_tables_find_rules(walk->tables, *pc);
        Step outcome = rules ? step(walk, rules) : step_without_rules(walk);
        free(rules);
        if (outcome != STEP_ON)
            return outcome;
        g_array_append_vals(walk->frames, &(LsUnwoundFrame){*pc, .registers = walk->registers}, 1);
    }
    return STEP_FAILED;
}
