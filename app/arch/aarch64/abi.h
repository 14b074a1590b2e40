/* See arch/abi.h. */
#pragma once

enum { LS_DWARF_FP = 29, LS_DWARF_RETURN, LS_DWARF_SP, LS_DWARF_PC, LS_N_DWARF_REGISTERS };
enum { LS_FIRST_ARGUMENT = 0, LS_SECOND_ARGUMENT = 1, LS_RESULT_REGISTER = 0 };

#define LS_PRESERVED_REGISTERS ((LsRegisterSet)0x7ff << 19)
#define LS_ARGUMENT_REGISTERS ((LsRegisterSet)0x1ff) /* x8 points to the room for a large result */
#define LS_SYSTEM_CALL_REGISTERS 0, 1, 2, 3, 4, 5

enum { LS_CALL_PUSHES = 0, LS_LONGEST_CALL = 4, LS_LONGEST_INSTRUCTION = 4, LS_SHORT_CODE = 24 };
enum { LS_DETOUR_JUMP_SIZE = 8, LS_SIGNAL_FRAME_REGISTERS = 312, LS_HASH_GROUP = 8 };
enum { LS_CORE_MACHINE = EM_AARCH64, LS_NOTE_ALL_VECTORS = NT_ARM_SVE, LS_NOTE_THREAD_POINTER = NT_ARM_TLS };

#define LS_CAPSTONE_MACHINE CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN
#define LS_NO_OPERATION 0x1f, 0x20, 0x03, 0xd5

/* Its table of keys begins with a pointer to a part of itself. */
static inline bool ls_is_pthread(uint64_t address, const uint64_t *words, uint64_t size)
{
    bool has_own_address = false;
    for (uint64_t i = 0; i < size / sizeof *words; i++)
        has_own_address |= words[i] - address < i * sizeof *words;
    return has_own_address;
}
