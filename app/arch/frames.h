/* What unwinding must know of the processor: its registers, and a few of its instructions. */
#pragma once

#include "arch/abi.h"
#include "arch/stopped-thread.h"

#include <glib.h>

typedef struct {
    guint64 values[LS_N_DWARF_REGISTERS]; /* the pc is within the instruction that the frame is at */
    LsRegisterSet known;
} LsFrameRegisters;

static inline void ls_frame_set(LsFrameRegisters *registers, guint number, guint64 value)
{
    registers->values[number] = value;
    registers->known |= LS_REGISTER_BIT(number);
}

static inline gboolean ls_frame_knows(const LsFrameRegisters *registers, guint64 number)
{
    return number < LS_N_DWARF_REGISTERS && registers->known >> number & 1;
}

LsFrameRegisters ls_frame_of_thread(const LsStoppedThread *thread);

/* From the text of a thread's "syscall" file in /proc. Returns FALSE unless that shows it blocked. */
gboolean ls_frame_parse_blocked(LsFrameRegisters *registers, const char *text);

typedef struct {
    guint64
        locals; /* the bytes that the prologue takes below the frame pointer, beyond those that it pushes */
    gboolean is_fixed; /* nothing takes more, as alloca or realignment does */
} LsFrameSize;

/* For the code of a function from its start. */
LsFrameSize ls_code_measure_frame(const guint8 *code, gsize size);

/* For the code that ends at a return address. Read backwards, it may seem to end in both kinds of call. */
guint64 ls_code_find_direct_callee(const guint8 code[LS_LONGEST_CALL], guint64 end); /* or 0 */
gboolean ls_code_ends_in_indirect_call(const guint8 code[LS_LONGEST_CALL]);

/* If the code at `address` is one of the linker's stubs, the place of the address that it jumps to; or else
 * 0. */
guint64 ls_code_find_stubs_slot(const guint8 code[LS_SHORT_CODE], guint64 address);

/* Where the function of a context from makecontext returns to. */
gboolean ls_code_is_context_return(const guint8 code[LS_SHORT_CODE]);
gboolean ls_code_is_signal_return(const guint8 code[LS_SHORT_CODE]);

/* Whether the words at `address` lie in the frame of a signal that is being handled on an alternate stack. */
enum { LS_SIGNAL_FRAME_WORDS = 6 };
gboolean ls_frame_is_on_signal_stack(const guint64 words[LS_SIGNAL_FRAME_WORDS], guint64 address,
                                     LsRange libc);
