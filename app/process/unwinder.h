/* Unwinds a thread's stack from outside, and tells where each frame lies and what it has saved. */
#pragma once

#include "arch/frames.h"
#include "process/unwind-tables.h"

/* The innermost part of a stack, which changes as soon as its thread runs on. */
typedef struct {
    LsFrameRegisters registers;
    GArray *bytes;        /* from the stack pointer up */
    const LsImage *image; /* for what lies beyond them, or NULL */
} LsStackCopy;

LsStackCopy *ls_stack_copy_new(const LsFrameRegisters *registers, const LsImage *image);
void ls_stack_copy_free(LsStackCopy *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsStackCopy, ls_stack_copy_free)

/* Keeps what lies in the first megabyte above the stack pointer. Parts come in the order of their addresses.
 */
void ls_stack_copy_add(LsStackCopy *copy, guint64 address, gconstpointer bytes, gsize size);

typedef struct {
    guint64 pc;  /* within the instruction that it is at */
    guint64 end; /* its caller's stack pointer; 0 if that is not known, or on another stack */
    guint64 slots[LS_N_DWARF_REGISTERS]; /* where it saved each of its caller's preserved registers, or 0 */
    LsFrameRegisters registers;
    guint64 return_address, return_slot; /* the slot is 0 while the address is in a register */
} LsUnwoundFrame;

typedef struct {
    guint max_depth;
    LsRange code;     /* unless this is empty, the first frame outside it is the last */
    gboolean guesses; /* at a frame pointer or link register that is needed and not known */
} LsUnwindLimits;

/* An array of LsUnwoundFrame, innermost first, and never empty. `is_whole` may be NULL. */
GArray *ls_unwind(LsUnwindTables *tables, const LsStackCopy *copy, LsUnwindLimits limits, gboolean *is_whole);
