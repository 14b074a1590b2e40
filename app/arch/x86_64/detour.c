#include "arch/detour.h"

#include "arch/code-writer.h"
#include "arch/instructions.h"

#include <string.h>

enum { GATE_SIZE = 16, CALL = 0xe8, JUMP = 0xe9, TWO_BYTES = 0x0f, SHORT_BRANCH = 0x70, LONG_BRANCH = 0x80 };

#define PUT(out, ...) ls_code_write(out, (const guint8[]){__VA_ARGS__}, sizeof((const guint8[]){__VA_ARGS__}))

/* `n_more` bytes of the instruction follow it. */
static void put_distance(LsCodeWriter *out, guint64 to, gsize n_more)
{
    gint64 distance = (gint64)(to - (out->address + out->size + sizeof(gint32) + n_more));
    out->has_failed |= distance != (gint32)distance;
    ls_code_write(out, &(gint32){(gint32)distance}, sizeof(gint32));
}

static void put_jump(LsCodeWriter *out, guint64 to)
{
    PUT(out, JUMP);
    put_distance(out, to, 0);
}

/* 0 unless it is a direct call, jump or branch. */
static guint64 destination_of(const cs_insn *instruction)
{
    const cs_x86 *x86 = &instruction->detail->x86;
    gboolean leaves = cs_insn_group(ls_decoder_get(), instruction, CS_GRP_JUMP) ||
                      cs_insn_group(ls_decoder_get(), instruction, CS_GRP_CALL) ||
                      cs_insn_group(ls_decoder_get(), instruction, CS_GRP_BRANCH_RELATIVE);
    return leaves && x86->op_count == 1 && x86->operands[0].type == X86_OP_IMM ? x86->operands[0].imm : 0;
}

static void move_transfer(LsCodeWriter *out, const cs_insn *instruction, guint64 destination)
{
    const guint8 *opcode = instruction->detail->x86.opcode;
    guint64 next = instruction->address + instruction->size;
    if (instruction->id == X86_INS_CALL) {
        /* It returns into the function, since the island has no unwind tables. Without a real call, the
         * processor would mispredict each return that follows. */
        PUT(out, CALL, 1, 0, 0, 0, 0xcc); /* call past one byte */
        PUT(out, 0xc7, 0x04, 0x24);       /* movl to (%rsp) */
        ls_code_write(out, &(guint32){next}, sizeof(guint32));
        PUT(out, 0xc7, 0x44, 0x24, 0x04); /* movl to 4(%rsp) */
        ls_code_write(out, &(guint32){next >> 32}, sizeof(guint32));
    }
    if (instruction->id == X86_INS_CALL || instruction->id == X86_INS_JMP)
        PUT(out, JUMP);
    else if ((opcode[0] & 0xf0) == SHORT_BRANCH)
        PUT(out, TWO_BYTES, LONG_BRANCH | (opcode[0] & 0x0f));
    else if (opcode[0] == TWO_BYTES && (opcode[1] & 0xf0) == LONG_BRANCH)
        PUT(out, TWO_BYTES, opcode[1]);
    else
        out->has_failed = TRUE;
    put_distance(out, destination, 0);
}

static void move_instruction(LsCodeWriter *out, const cs_insn *instruction, gboolean is_query)
{
    const cs_x86 *x86 = &instruction->detail->x86;
    if (destination_of(instruction) && instruction->id == X86_INS_CALL && is_query) {
        /* A plain call, whose return the processor foresees. */
        PUT(out, CALL);
        put_distance(out, destination_of(instruction), 0);
        return;
    }
    if (destination_of(instruction)) {
        move_transfer(out, instruction, destination_of(instruction));
        return;
    }
    out->has_failed |= instruction->id == X86_INS_CALL || instruction->id == X86_INS_SYSCALL ||
                       instruction->id == X86_INS_INT3;
    for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count; operand++) {
        if (operand->type != X86_OP_MEM || operand->mem.base != X86_REG_RIP)
            continue;
        /* The distance always follows the ModRM byte. */
        gsize before = x86->encoding.modrm_offset + 1, after = before + sizeof(gint32);
        out->has_failed |=
            after > instruction->size ||
            memcmp(instruction->bytes + before, &(gint32){(gint32)operand->mem.disp}, sizeof(gint32)) != 0;
        ls_code_write(out, instruction->bytes, before);
        put_distance(out, instruction->address + instruction->size + operand->mem.disp,
                     instruction->size - after);
        ls_code_write(out, instruction->bytes + after, instruction->size - after);
        return;
    }
    ls_code_write(out, instruction->bytes, instruction->size);
}

static gboolean branches_into_jump(const guint8 *code, LsRange function)
{
    for (guint64 at = function.start; at < function.end;) {
        const cs_insn *instruction =
            ls_instruction_decode(code + (at - function.start), function.end - at, at);
        if (instruction &&
            ls_range_contains((LsRange){function.start + 1, function.start + LS_DETOUR_JUMP_SIZE},
                              destination_of(instruction)))
            return TRUE;
        at += instruction ? instruction->size : 1;
    }
    return FALSE;
}

gboolean ls_detour_make(const guint8 *code, LsRange function, guint64 place, guint64 target,
                        gboolean is_query, LsDetourCode *detour)
{
    *detour = (LsDetourCode){.resume = place + GATE_SIZE};
    LsCodeWriter out = {(guint8 *)detour->words, place};
    if (target - place + G_MAXINT32 / 2 < G_MAXINT32) {
        PUT(&out, 0xff, 0x25); /* jmp *…(%rip), which changes no register */
        put_distance(&out, target, 0);
    } else {
        /* No call passes anything in r11. */
        PUT(&out, 0x49, 0xbb); /* movabs to %r11 */
        ls_code_write(&out, &target, sizeof target);
        PUT(&out, 0x41, 0xff, 0x23); /* jmp *(%r11) */
    }

    out.size = GATE_SIZE;
    guint64 at = function.start;
    while (at < function.start + LS_DETOUR_JUMP_SIZE) {
        const cs_insn *instruction =
            ls_instruction_decode(code + (at - function.start), function.end - at, at);
        if (!instruction)
            return FALSE;
        move_instruction(&out, instruction, is_query);
        at += instruction->size;
        /* What follows is padding, or code that is reached from elsewhere. */
        if (instruction->id == X86_INS_RET || instruction->id == X86_INS_JMP)
            break;
    }
    put_jump(&out, at);

    memcpy(&detour->original, code, sizeof detour->original);
    detour->jumping = detour->original;
    LsCodeWriter start = {(guint8 *)&detour->jumping, function.start};
    put_jump(&start, place);
    return !out.has_failed && !start.has_failed && function.end - function.start >= LS_DETOUR_JUMP_SIZE &&
           !branches_into_jump(code, function);
}
