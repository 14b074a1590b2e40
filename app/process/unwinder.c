/* Walks a stack, and guesses where /proc does not show a register of a blocked thread. */
#include "process/unwinder.h"

#include "process/unwind-steps.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MOST_COPIED = 1 << 20, MOST_GUESSES = 64 };

LsStackCopy *ls_stack_copy_new(const LsFrameRegisters *registers, const LsImage *image)
{
    LsStackCopy copy = {*registers, g_array_new(FALSE, TRUE, 1), image};
    return g_memdup2(&copy, sizeof copy);
}

void ls_stack_copy_free(LsStackCopy *copy)
{
    g_array_unref(copy->bytes);
    g_free(copy);
}

void ls_stack_copy_add(LsStackCopy *copy, guint64 address, gconstpointer bytes, gsize size)
{
    guint64 sp = copy->registers.values[LS_DWARF_SP];
    guint64 start = MAX(address, sp + copy->bytes->len), end = MIN(address + size, sp + MOST_COPIED);
    if (start < end)
        g_array_append_vals(g_array_set_size(copy->bytes, start - sp),
                            (const char *)bytes + (start - address), end - start);
}

/* The bytes of the registers that the last frame pushed below its frame pointer. */
static guint64 measure_saved_registers(const Walk *walk)
{
    Dwarf_Frame *rules = ls_unwind_tables_find_rules(walk->tables, walk->registers.values[LS_DWARF_PC]);
    gint64 bytes = 0;
    for (int number = 0; LS_CALL_PUSHES && number < LS_DWARF_PC; number++) {
        Dwarf_Op room[3], *operations;
        size_t count = 0;
        dwarf_frame_register(rules, number, room, &operations, &count);
        if (count == 2 && operations[1].atom == DW_OP_plus_uconst)
            bytes = MAX(bytes, -(gint64)operations[1].number - 2 * (gint64)WORD);
    }
    free(rules);
    return bytes;
}

/* Whether the frame after `callee` is in a call that may be of that frame's function. */
static gboolean is_called_by_next(Walk *walk, guint callee)
{
    return callee + 1 >= walk->frames->len ||
           ls_walk_follows_call(
               walk, ls_walk_frame_at(walk, callee + 1)->pc + 1,
               ls_unwind_tables_find_function(walk->tables, ls_walk_frame_at(walk, callee)->pc));
}

/* The kernel shows a blocked thread's frame pointer only in a ptrace stop, which could change the thread's
 * system call; and without it, a stack in unoptimised code ends at its first such frame. So if no callee has
 * saved it, it is found by the return address above it, and each candidate is verified by the calls before
 * the return addresses. It is where the prologue says, unless an alloca or pushed arguments came after. Those
 * leave room for old return addresses, so one that lies further up must fit its callee and its caller, and
 * lead to the outermost frame. */
static Step guess_frame_pointer(Walk *walk)
{
    const LsFrameRegisters before = walk->registers;
    const guint depth = walk->frames->len;
    guint64 function = ls_unwind_tables_find_function(walk->tables, before.values[LS_DWARF_PC]);
    LsFrameSize size = ls_unwind_tables_measure_frame(walk->tables, before.values[LS_DWARF_PC]);
    guint64 expected = before.values[LS_DWARF_SP] + measure_saved_registers(walk) + size.locals;
    guint tries = 0;
    for (guint64 guess = expected & -(guint64)LS_FRAME_ALIGNMENT;
         guess < expected + LARGEST_ALLOCA && tries < MOST_GUESSES; guess += LS_FRAME_ALIGNMENT) {
        gboolean is_expected = size.is_fixed && guess <= expected + WORD;
        if (!ls_walk_follows_call(walk, ls_walk_strip(ls_walk_load(walk, guess + WORD)),
                                  is_expected ? 0 : function))
            continue;
        ls_frame_set(&walk->registers, LS_DWARF_FP, guess);
        Step outcome = ls_walk_on(walk);
        gboolean fits = is_called_by_next(walk, depth);
        if (is_expected ? outcome == STEP_AT_ROOT || fits : outcome == STEP_AT_ROOT && fits)
            return outcome;
        walk->registers = before;
        g_array_set_size(walk->frames, depth);
        *ls_walk_frame_at(walk, depth - 1) =
            (LsUnwoundFrame){before.values[LS_DWARF_PC], .registers = before};
        tries++;
    }
    return STEP_FAILED;
}

/* Goes on in the frame that a frame record returns to, whose stack pointer follows from where it keeps its
 * own record. */
static gboolean enter_record(Walk *walk, guint64 record)
{
    guint64 pc = ls_walk_strip(ls_walk_load(walk, record + WORD)) - 1,
            frame_pointer = ls_walk_load(walk, record), cfa = 0;
    Dwarf_Frame *rules = frame_pointer > record && ls_walk_follows_call(walk, pc + 1, 0)
                             ? ls_unwind_tables_find_rules(walk->tables, pc)
                             : NULL;
    if (!rules)
        return FALSE;
    walk->registers = (LsFrameRegisters){0};
    ls_frame_set(&walk->registers, LS_DWARF_PC, pc);
    ls_frame_set(&walk->registers, LS_DWARF_FP, frame_pointer);
    ls_frame_set(&walk->registers, LS_DWARF_SP, record + LS_FRAME_RECORD);
    ls_walk_find_cfa(walk, rules, &cfa);
    guint64 slot = ls_walk_restore_register(walk, rules, cfa, LS_DWARF_FP, &(LsFrameRegisters){0});
    free(rules);
    walk->registers.values[LS_DWARF_SP] += frame_pointer - slot;
    g_array_append_vals(walk->frames, &(LsUnwoundFrame){pc, .registers = walk->registers}, 1);
    return TRUE;
}

/* Likewise, the link register is not shown. Only a function that makes no call needs it, such as a wrapper of
 * a system call. Its caller is then left out, and the walk goes on from the first frame record that leads to
 * the outermost frame. */
static Step skip_unknown_caller(Walk *walk)
{
    guint64 sp = walk->registers.values[LS_DWARF_SP];
    guint tries = 0;
    for (guint64 record = sp; record < sp + LARGEST_ALLOCA && tries < MOST_GUESSES; record += WORD) {
        if (!enter_record(walk, record))
            continue;
        if (ls_walk_on(walk) == STEP_AT_ROOT)
            return STEP_AT_ROOT;
        g_array_set_size(walk->frames, 1);
        tries++;
    }
    return STEP_FAILED;
}

GArray *ls_unwind(LsUnwindTables *tables, const LsStackCopy *copy, LsUnwindLimits limits, gboolean *is_whole)
{
    Walk walk = {tables, copy, limits, copy->registers, g_array_new(FALSE, FALSE, sizeof(LsUnwoundFrame))};
    g_array_append_vals(
        walk.frames, &(LsUnwoundFrame){walk.registers.values[LS_DWARF_PC], .registers = walk.registers}, 1);
    Step outcome = ls_walk_on(&walk);
    if (outcome == STEP_NEEDS_FRAME_POINTER && limits.guesses)
        outcome = guess_frame_pointer(&walk);
    else if (outcome == STEP_NEEDS_LINK_REGISTER && limits.guesses)
        outcome = skip_unknown_caller(&walk);
    if (is_whole)
        *is_whole = outcome == STEP_AT_ROOT;
    return walk.frames;
}
