/* The few instructions that must be made or moved, or known in the supervisor, which does without Capstone.
 */
#pragma once

#include "preload/arch/aarch64/resumption.h"

#include <string.h>

static inline uint32_t ls_instruction_at(const uint8_t *code, size_t position)
{
    uint32_t instruction;
    memcpy(&instruction, code + position * sizeof instruction, sizeof instruction);
    return instruction;
}

static inline int64_t ls_signed_field(uint32_t instruction, int lowest_bit, int width)
{
    int64_t field = instruction >> lowest_bit & ((1U << width) - 1);
    return field - (field >> (width - 1) << width);
}

static inline bool ls_is_direct_call(uint32_t instruction)
{
    return (instruction & 0xfc000000) == 0x94000000;
}

/* Of the distance in a direct jump, call or branch; or else 0. */
static inline int ls_distance_width(uint32_t instruction)
{
    if ((instruction & 0x7c000000) == 0x14000000) /* b, bl */
        return 26;
    if ((instruction & 0xff000000) == 0x54000000 ||
        (instruction & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return 19;
    return (instruction & 0x7e000000) == 0x36000000 ? 14 : 0; /* tbz */
}

static inline bool ls_is_conditional(uint32_t instruction)
{
    return ls_distance_width(instruction) == 19 || ls_distance_width(instruction) == 14;
}

/* 0 unless it is a direct jump, call or branch. */
static inline uint64_t ls_direct_target(uint32_t instruction, uint64_t address)
{
    int width = ls_distance_width(instruction);
    return width ? address + LS_INSTRUCTION_SIZE *
                                 ls_signed_field(instruction, ls_is_conditional(instruction) ? 5 : 0, width)
                 : 0;
}

/* The kinds of br, blr and ret, with or without authentication. */
typedef enum { LS_INDIRECT_JUMP, LS_INDIRECT_CALL, LS_INDIRECT_RETURN, LS_NOT_INDIRECT } LsIndirect;

static inline LsIndirect ls_indirect_kind(uint32_t instruction)
{
    return (instruction & 0xfe800000) == 0xd6000000 ? instruction >> 21 & 3 : LS_NOT_INDIRECT;
}

/* retaa names no register. */
static inline unsigned ls_indirect_register(uint32_t instruction)
{
    unsigned number = instruction >> 5 & 31;
    return number == 31 ? 30 : number;
}

/* ldxr, stxr and their like. Any trap between the two makes the store fail. */
static inline bool ls_is_exclusive(uint32_t instruction)
{
    return (instruction & 0x3f800000) == 0x08000000 && (instruction & 0x80200000) != 0x00200000;
}

/* adr and adrp. Returns 0 for any other. */
static inline uint64_t ls_computed_address(uint32_t instruction, uint64_t address)
{
    int64_t distance = ls_signed_field(instruction, 5, 19) * 4 + (instruction >> 29 & 3);
    if ((instruction & 0x1f000000) != 0x10000000)
        return 0;
    return instruction >> 31 ? (address & -(uint64_t)LS_SMALLEST_PAGE) + distance * LS_SMALLEST_PAGE
                             : address + distance;
}

#define LS_BTI_C UINT32_C(0xd503245f)
