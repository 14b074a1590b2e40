#include "arch/frames.h"

LsFrameRegisters ls_frame_of_thread(const LsStoppedThread *thread)
{
    LsFrameRegisters registers = {0};
    ls_frame_set(&registers, LS_DWARF_PC, thread->pc);
    ls_frame_set(&registers, LS_DWARF_SP, thread->sp);
    if (thread->frame_pointer)
        ls_frame_set(&registers, LS_DWARF_FP, thread->frame_pointer);
    if (LS_HAS_LINK_REGISTER && thread->link_register)
        ls_frame_set(&registers, LS_DWARF_RETURN, thread->link_register);
    return registers;
}

gboolean ls_frame_parse_blocked(LsFrameRegisters *registers, const char *text)
{
    /* A call's number is followed by all of these, and the -1 of a page fault by the last two. */
    static const guint8 shown[] = {LS_SYSTEM_CALL_REGISTERS, LS_DWARF_SP, LS_DWARF_PC};
    char *rest;
    gboolean is_in_call = g_ascii_strtoll(text, &rest, 10) >= 0;
    *registers = (LsFrameRegisters){0};
    for (gsize i = is_in_call ? 0 : G_N_ELEMENTS(shown) - 2; i < G_N_ELEMENTS(shown); i++)
        ls_frame_set(registers, shown[i], g_ascii_strtoull(rest, &rest, 16));
    registers->values[LS_DWARF_PC] -= is_in_call;
    return registers->values[LS_DWARF_SP] != 0;
}

/* A ucontext_t has flags, a link, and then the alternate stack. Before it lies the return address, or else
 * the unused end of the siginfo. */
gboolean ls_frame_is_on_signal_stack(const guint64 words[LS_SIGNAL_FRAME_WORDS], guint64 address,
                                     LsRange libc)
{
    return (LS_HAS_LINK_REGISTER ? words[1] == 0 : ls_range_contains(libc, words[0])) && words[2] == 0 &&
           words[3] && address - words[3] < words[5] && words[5] <= G_MAXINT32;
}
