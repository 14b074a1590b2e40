#include "arch/frames.h"

#include <string.h>

enum { RDX = 1, RSI = 4, RDI, R8 = 8, R9, R10, PROLOGUE_BYTES = 64 };

gboolean ls_frame_parse_blocked(LsFrameRegisters *registers, const char *text)
{
    /* A call's number is followed by all of these, and the -1 of a page fault by the last two. */
    static const guint8 shown[] = {RDI, RSI, RDX, R10, R8, R9, LS_DWARF_SP, LS_DWARF_PC};
    char *rest;
    gboolean is_in_call = g_ascii_strtoll(text, &rest, 10) >= 0;
    *registers = (LsFrameRegisters){0};
    for (gsize i = is_in_call ? 0 : G_N_ELEMENTS(shown) - 2; i < G_N_ELEMENTS(shown); i++)
        ls_frame_set(registers, shown[i], g_ascii_strtoull(rest, &rest, 16));
    registers->values[LS_DWARF_PC] -= is_in_call;
    return registers->values[LS_DWARF_SP] != 0;
}

guint64 ls_code_measure_locals(const guint8 *code, gsize size)
{
    for (gsize i = 0; i < PROLOGUE_BYTES && i + 7 <= size; i++) {
        gint32 wide;
        memcpy(&wide, code + i + 3, sizeof wide);
        if (memcmp(code + i, "\x48\x83\xec", 3) == 0) /* sub $byte, %rsp */
            return code[i + 3];
        if (memcmp(code + i, "\x48\x81\xec", 3) == 0) /* sub $long, %rsp */
            return MAX(wide, 0);
    }
    return 0;
}

gboolean ls_code_may_grow_frame(const guint8 *code, gsize size)
{
    for (gsize i = 0; i + 2 < size; i++) {
        if ((code[i] & 0xfb) == 0x48 && code[i + 1] == 0x29 &&
            (code[i + 2] & 0xc7) == 0xc4) /* sub %reg, %rsp */
            return TRUE;
    }
    return FALSE;
}

gboolean ls_code_ends_in_direct_call(const guint8 code[LS_LONGEST_CALL], gint64 *distance)
{
    gint32 operand;
    memcpy(&operand, code + 3, sizeof operand);
    *distance = operand;
    return code[2] == 0xe8;
}

gboolean ls_code_ends_in_indirect_call(const guint8 code[LS_LONGEST_CALL])
{
    for (gsize i = 0; i + 1 < LS_LONGEST_CALL; i++) {
        if (code[i] == 0xff && (code[i + 1] & 0x38) == 0x10)
            return TRUE;
    }
    return FALSE;
}

gboolean ls_code_is_linkage_stub(const guint8 code[LS_SHORT_CODE])
{
    return memmem(code, 8, "\xff\x25", 2) != NULL; /* jmp *offset(%rip), perhaps after endbr64 */
}

gboolean ls_code_is_signal_return(const guint8 code[LS_SHORT_CODE])
{
    return memcmp(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", LS_SHORT_CODE) == 0; /* the call of rt_sigreturn */
}
