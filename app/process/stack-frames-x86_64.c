#include "process/stack-frames.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* DWARF's numbers. */
enum { RBX = 3, RBP = 6, RSP = 7, R12 = 12, R13, R14, R15, RETURN_ADDRESS, N_REGISTERS };

enum { MOST_FRAMES = 4096, MOST_COPIED = 1 << 20, RED_ZONE = 128 };

typedef struct {
    const LsStackCopy *copy;
    guint64 registers[N_REGISTERS]; /* 0 if unknown */
    guint64 slots[N_REGISTERS];     /* where an inner frame last saved each */
    guint64 cfa;
} Walk;

LsStackCopy *ls_stack_copy_new(guint64 pc, guint64 sp, guint64 frame_pointer)
{
    LsStackCopy copy = {pc, sp, frame_pointer, g_array_new(FALSE, TRUE, 1)};
    return g_memdup2(&copy, sizeof copy);
}

void ls_stack_copy_free(LsStackCopy *copy)
{
    g_array_unref(copy->bytes);
    g_free(copy);
}

void ls_stack_copy_add(LsStackCopy *copy, guint64 address, gconstpointer bytes, gsize size)
{
    guint64 start = MAX(address, copy->sp + copy->bytes->len),
            end = MIN(address + size, copy->sp + MOST_COPIED);
    if (start < end)
        g_array_append_vals(g_array_set_size(copy->bytes, start - copy->sp),
                            (const char *)bytes + (start - address), end - start);
}

static guint64 read_word(const LsStackCopy *copy, guint64 address)
{
    guint64 word = 0, offset = address - copy->sp;
    if (offset < copy->bytes->len && copy->bytes->len - offset >= sizeof word)
        memcpy(&word, copy->bytes->data + offset, sizeof word);
    return word;
}

static guint64 offset_register(const Walk *walk, guint64 number, guint64 offset)
{
    return number < N_REGISTERS && walk->registers[number] ? walk->registers[number] + offset : 0;
}

/* Knows the expressions of ordinary, realigned and signal frames. Any other gives 0. */
static guint64 evaluate(const Walk *walk, const Dwarf_Op *ops, size_t n_ops)
{
    guint64 value = 0;
    for (const Dwarf_Op *op = ops; op < ops + n_ops; op++) {
        if (op->atom == DW_OP_call_frame_cfa)
            value = walk->cfa;
        else if (op->atom == DW_OP_plus_uconst)
            value += op->number;
        else if (op->atom == DW_OP_deref)
            value = read_word(walk->copy, value);
        else if (op->atom == DW_OP_bregx)
            value = offset_register(walk, op->number, op->number2);
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
            value = offset_register(walk, op->atom - DW_OP_breg0, op->number);
        else
            return 0;
    }
    return value;
}

/* The address at which the frame keeps its caller's value of a register, or 0. */
static guint64 find_slot(const Walk *walk, Dwarf_Frame *rules, int number)
{
    Dwarf_Op room[3], *ops;
    size_t n_ops;
    return dwarf_frame_register(rules, number, room, &ops, &n_ops) == 0 && n_ops ? evaluate(walk, ops, n_ops)
                                                                                 : 0;
}

/* A function saves a register because it uses it. So what an inner frame saved is the value of the nearest
 * outer frame that saved the same register. */
static void restore_registers(Walk *walk, Dwarf_Frame *rules, LsStackFrames *result)
{
    static const int preserved[] = {RBX, RBP, R12, R13, R14, R15};
    guint64 callers[N_REGISTERS] = {[RSP] = walk->cfa};
    callers[RETURN_ADDRESS] = read_word(walk->copy, find_slot(walk, rules, RETURN_ADDRESS));
    for (gsize i = 0; i < G_N_ELEMENTS(preserved); i++) {
        int number = preserved[i];
        guint64 slot = find_slot(walk, rules, number);
        callers[number] = slot ? read_word(walk->copy, slot) : walk->registers[number];
        if (slot && walk->slots[number])
            g_hash_table_insert(result->saved, GSIZE_TO_POINTER(walk->slots[number]),
                                GUINT_TO_POINTER(result->frames->len - 1));
        if (slot) {
            walk->slots[number] = slot;
            g_hash_table_add(result->slots, GSIZE_TO_POINTER(slot));
        }
    }
    memcpy(walk->registers, callers, sizeof callers);
}

/* Returns the caller's pc, or 0. */
static guint64 step(Walk *walk, guint64 pc, Dwarf_Frame *rules, LsStackFrames *result)
{
    Dwarf_Op *ops;
    size_t n_ops;
    if (dwarf_frame_cfa(rules, &ops, &n_ops) != 0 || n_ops == 0)
        return 0;
    walk->cfa = evaluate(walk, ops, n_ops);
    bool interrupted = false;
    dwarf_frame_info(rules, NULL, NULL, &interrupted);
    /* A handler's caller may lie on another stack. */
    if (walk->cfa <= walk->registers[RSP] ||
        (interrupted && walk->cfa - walk->copy->sp > walk->copy->bytes->len))
        return 0;

    g_array_append_vals(result->frames, &(LsStackFrame){pc, walk->cfa}, 1);
    restore_registers(walk, rules, result);
    guint64 caller = walk->registers[RETURN_ADDRESS];
    return caller && !interrupted ? caller - 1 : caller;
}

LsStackFrames *ls_stack_frames_unwind(const LsStackCopy *copy, LsFindCfiFunc find_cfi, gpointer data)
{
    LsStackFrames *result = g_new(LsStackFrames, 1);
    result->start = copy->sp - RED_ZONE;
    result->frames = g_array_new(FALSE, FALSE, sizeof(LsStackFrame));
    result->saved = g_hash_table_new(NULL, NULL);
    result->slots = g_hash_table_new(NULL, NULL);

    Walk walk = {copy, .registers = {[RBP] = copy->frame_pointer, [RSP] = copy->sp}};
    for (guint64 pc = copy->pc, bias; pc && result->frames->len < MOST_FRAMES;) {
        Dwarf_CFI *cfi = find_cfi(pc, &bias, data);
        Dwarf_Frame *rules;
        if (!cfi || dwarf_cfi_addrframe(cfi, pc - bias, &rules) != 0)
            break;
        pc = step(&walk, pc, rules, result);
        free(rules);
    }
    return result;
}

void ls_stack_frames_free(LsStackFrames *frames)
{
    g_array_unref(frames->frames);
    g_hash_table_unref(frames->saved);
    g_hash_table_unref(frames->slots);
    g_free(frames);
}

int ls_stack_frames_find(const LsStackFrames *frames, guint64 address)
{
    gpointer owner;
    if (g_hash_table_lookup_extended(frames->saved, GSIZE_TO_POINTER(address), NULL, &owner))
        return GPOINTER_TO_INT(owner);
    for (guint i = 0; address >= frames->start && i < frames->frames->len; i++)
        if (address < g_array_index(frames->frames, LsStackFrame, i).end)
            return (int)i;
    return -1;
}
