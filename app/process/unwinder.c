/* libdwfl finds each frame's rules. Its own walk will not do: it does not tell where a register was saved,
 * nor a whole stack from a cut one, and before 0.188 not even where a frame lies. */
#include "process/unwinder.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(guint64), MOST_COPIED = 1 << 20 };
enum { MOST_GUESSES = 64, LARGEST_ALLOCA = 256 * 1024 };

typedef enum { STEP_ON, STEP_AT_ROOT, STEP_FAILED, STEP_NEEDS_FRAME_POINTER, STEP_NEEDS_LINK_REGISTER } Step;

typedef struct {
    LsUnwindTables *tables;
    const LsStackCopy *copy;
    LsUnwindLimits limits;
    LsFrameRegisters registers; /* of the last frame */
    GArray *frames;
    guint64 page_start; /* of the last read beyond the copy */
    guint64 page[LS_SMALLEST_PAGE / WORD];
} Walk;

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

static gboolean is_copied(const LsStackCopy *copy, guint64 address)
{
    guint64 offset = address - copy->registers.values[LS_DWARF_SP];
    return offset < copy->bytes->len && copy->bytes->len - offset >= WORD;
}

/* 0 if it cannot be read. */
static guint64 load(Walk *walk, guint64 address)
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

static LsUnwoundFrame *frame_at(const Walk *walk, guint depth)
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
            *value = load(walk, *value);
        else if (ls_frame_knows(&walk->registers, number))
            *value = walk->registers.values[number] + (is_numbered ? op->number2 : op->number);
        else if (op->atom != DW_OP_stack_value)
            return FALSE;
    }
    return count > 0;
}

/* Returns the address at which the frame saved it, or 0. */
static guint64 restore_register(Walk *walk, Dwarf_Frame *rules, guint64 cfa, int number,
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
    ls_frame_set(caller, number, is_saved ? load(walk, value) : value);
    return is_saved ? value : 0;
}

/* A core may come from a processor that signs addresses, where this one does not. */
static guint64 strip(guint64 return_address)
{
    return ls_strip_signature(return_address) &
           (LS_HAS_LINK_REGISTER ? (1UL << LS_ADDRESS_BITS) - 1 : G_MAXUINT64);
}

static LsUnwoundFrame *last_frame(const Walk *walk)
{
    return frame_at(walk, walk->frames->len - 1);
}

/* `caller` has the return address in the place where the tables describe it. */
static Step return_to(Walk *walk, LsFrameRegisters caller, guint64 sp, gboolean is_signal)
{
    LsUnwoundFrame *frame = last_frame(walk);
    frame->return_address = strip(caller.values[LS_DWARF_RETURN]);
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

static gboolean find_cfa(Walk *walk, Dwarf_Frame *rules, guint64 *cfa)
{
    Dwarf_Op *operations;
    size_t count;
    return dwarf_frame_cfa(rules, &operations, &count) == 0 && evaluate(walk, operations, count, 0, cfa);
}

static Step step(Walk *walk, Dwarf_Frame *rules)
{
    guint64 cfa = 0;
    if (!find_cfa(walk, rules, &cfa))
        return ls_frame_knows(&walk->registers, LS_DWARF_FP) ? STEP_FAILED : STEP_NEEDS_FRAME_POINTER;
    LsUnwoundFrame *frame = last_frame(walk);
    LsFrameRegisters caller = {0};
    for (int number = 0; number <= LS_DWARF_RETURN; number++) {
        frame->return_slot = restore_register(walk, rules, cfa, number, &caller);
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

/* Whether a call ends at the address, and may be one of `function`, or of any if that is 0. */
static gboolean follows_call(const Walk *walk, guint64 address, guint64 function)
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
           load(walk, record + WORD) &&
           load(walk, record) == load(walk, saved + (guint64)LS_DWARF_FP * WORD) &&
           load(walk, record + WORD) == load(walk, saved + (guint64)LS_DWARF_RETURN * WORD);
}

static Step step_through_signal(Walk *walk)
{
    guint64 saved = walk->registers.values[LS_DWARF_SP] + LS_SIGNAL_FRAME_REGISTERS;
    for (guint number = 0; number < LS_N_DWARF_REGISTERS; number++)
        ls_frame_set(&walk->registers, number, load(walk, saved + (guint64)number * WORD));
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
        caller.values[LS_DWARF_RETURN] = load(walk, sp);
    } else if (!ls_frame_knows(&caller, LS_DWARF_RETURN)) {
        return walk->frames->len == 1 ? STEP_NEEDS_LINK_REGISTER : STEP_FAILED;
    }
    if (!follows_call(walk, strip(caller.values[LS_DWARF_RETURN]), 0))
        return STEP_FAILED;
    return return_to(walk, caller, last_frame(walk)->end = sp + LS_CALL_PUSHES, FALSE);
}

static Step walk_on(Walk *walk)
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
           follows_call(walk, frame_at(walk, callee + 1)->pc + 1,
                        ls_unwind_tables_find_function(walk->tables, frame_at(walk, callee)->pc));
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
        if (!follows_call(walk, strip(load(walk, guess + WORD)), is_expected ? 0 : function))
            continue;
        ls_frame_set(&walk->registers, LS_DWARF_FP, guess);
        Step outcome = walk_on(walk);
        gboolean fits = is_called_by_next(walk, depth);
        if (is_expected ? outcome == STEP_AT_ROOT || fits : outcome == STEP_AT_ROOT && fits)
            return outcome;
        walk->registers = before;
        g_array_set_size(walk->frames, depth);
        *frame_at(walk, depth - 1) = (LsUnwoundFrame){before.values[LS_DWARF_PC], .registers = before};
        tries++;
    }
    return STEP_FAILED;
}

/* Goes on in the frame that a frame record returns to, whose stack pointer follows from where it keeps its
 * own record. */
static gboolean enter_record(Walk *walk, guint64 record)
{
    guint64 pc = strip(load(walk, record + WORD)) - 1, frame_pointer = load(walk, record), cfa = 0;
    Dwarf_Frame *rules = frame_pointer > record && follows_call(walk, pc + 1, 0)
                             ? ls_unwind_tables_find_rules(walk->tables, pc)
                             : NULL;
    if (!rules)
        return FALSE;
    walk->registers = (LsFrameRegisters){0};
    ls_frame_set(&walk->registers, LS_DWARF_PC, pc);
    ls_frame_set(&walk->registers, LS_DWARF_FP, frame_pointer);
    ls_frame_set(&walk->registers, LS_DWARF_SP, record + LS_FRAME_RECORD);
    find_cfa(walk, rules, &cfa);
    guint64 slot = restore_register(walk, rules, cfa, LS_DWARF_FP, &(LsFrameRegisters){0});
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
        if (walk_on(walk) == STEP_AT_ROOT)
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
    Step outcome = walk_on(&walk);
    if (outcome == STEP_NEEDS_FRAME_POINTER && limits.guesses)
        outcome = guess_frame_pointer(&walk);
    else if (outcome == STEP_NEEDS_LINK_REGISTER && limits.guesses)
        outcome = skip_unknown_caller(&walk);
    if (is_whole)
        *is_whole = outcome == STEP_AT_ROOT;
    return walk.frames;
}
