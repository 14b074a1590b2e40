#include "arch/references.h"

#include "arch/aarch64/encoding.h"
#include "base/range-index.h"

enum { N_REGISTERS = 32, FIRST_PRESERVED = 19 };

/* The offset of a load or store that adds a constant to its base, or -1 for any other instruction. */
static gint64 find_offset(guint32 instruction)
{
    gboolean is_vector = instruction >> 26 & 1;
    if ((instruction & 0x3b000000) == 0x39000000) /* ldr, str */
        return (gint64)(instruction >> 10 & 0xfff)
               << (is_vector && instruction >> 23 & 1 ? 4 : instruction >> 30);
    if ((instruction & 0x3b800000) == 0x29000000) /* ldp, stp */
        return ls_signed_field(instruction, 15, 7) * (4 << (instruction >> (is_vector ? 30 : 31)));
    return -1;
}

/* An epilogue restores registers in pairs, and the code after it still has their old values. */
static gboolean writes_register(guint32 instruction)
{
    gboolean computes = (instruction & 0x1c000000) == 0x10000000 || (instruction & 0x0e000000) == 0x0a000000;
    return computes || ((instruction & 0x3e000000) == 0x38000000 && instruction >> 22 & 3);
}

static void add(GArray *references, guint64 address, gboolean is_call)
{
    g_array_append_vals(references, &(LsReference){address, is_call}, 1);
}

/* An address is made in two steps, and gcc reaches a file's variables from one base. The registers are
 * followed in the order of the instructions, and not of the branches. */
GArray *ls_code_list_references(LsCode code)
{
    GArray *references = g_array_new(FALSE, FALSE, sizeof(LsReference));
    guint64 known[N_REGISTERS] = {0};
    for (guint64 at = code.range.start; at + LS_INSTRUCTION_SIZE <= code.range.end;
         at += LS_INSTRUCTION_SIZE) {
        guint32 instruction = ls_instruction_at(code.bytes + (at - code.range.start), 0);
        guint64 base = known[instruction >> 5 & 31], result = ls_computed_address(instruction, at);
        gboolean is_page = result && instruction >> 31;
        if (base && (instruction & 0xff800000) == 0x91000000) /* add */
            result = base + ((instruction >> 10 & 0xfff) << (instruction >> 22 & 1 ? 12 : 0));
        if (ls_direct_target(instruction, at))
            add(references, ls_direct_target(instruction, at), TRUE);
        else if (result && !is_page)
            add(references, result, FALSE);
        else if (base && find_offset(instruction) != -1)
            add(references, base + find_offset(instruction), FALSE);
        if (ls_is_direct_call(instruction) || ls_indirect_kind(instruction) == LS_INDIRECT_CALL)
            memset(known, 0, FIRST_PRESERVED * sizeof *known);
        else if (writes_register(instruction) && (instruction & 31) != 31)
            known[instruction & 31] = result;
    }
    return references;
}

gboolean ls_code_may_refer(LsCode code, const GArray *targets)
{
    g_autoptr(GArray) references = ls_code_list_references(code);
    for (guint i = 0; i < references->len; i++) {
        guint64 address = g_array_index(references, LsReference, i).address;
        guint count = ls_count_starts_up_to(targets, address);
        if (count && address < g_array_index(targets, LsRange, count - 1).end)
            return TRUE;
    }
    return FALSE;
}
