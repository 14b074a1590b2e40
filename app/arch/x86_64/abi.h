/* See arch/abi.h. */
#pragma once

enum { LS_DWARF_FP = 6, LS_DWARF_SP = 7, LS_DWARF_PC = 16, LS_N_DWARF_REGISTERS };
enum { LS_DWARF_RETURN = LS_DWARF_PC, LS_FIRST_ARGUMENT = 5, LS_SECOND_ARGUMENT = 4, LS_RESULT_REGISTER = 0 };

#define LS_PRESERVED_REGISTERS ((LsRegisterSet)(1 << 3 | 1 << LS_DWARF_FP | 15 << 12))
#define LS_ARGUMENT_REGISTERS ((LsRegisterSet)(1 << 5 | 1 << 4 | 1 << 1 | 1 << 2 | 1 << 8 | 1 << 9))
#define LS_SYSTEM_CALL_REGISTERS 5, 4, 1, 10, 8, 9

enum { LS_CALL_PUSHES = 8, LS_LONGEST_CALL = 7, LS_LONGEST_INSTRUCTION = 15, LS_SHORT_CODE = 16 };
enum { LS_DETOUR_JUMP_SIZE = 5, LS_SIGNAL_FRAME_REGISTERS = 0, LS_HASH_GROUP = 16 };
enum { LS_CORE_MACHINE = EM_X86_64, LS_NOTE_ALL_VECTORS = NT_X86_XSTATE, LS_NOTE_THREAD_POINTER = 0 };

#define LS_CAPSTONE_MACHINE CS_ARCH_X86, CS_MODE_64
#define LS_NO_OPERATION 0x90

/* The first and the third word hold the address itself. */
static inline bool ls_is_pthread(uint64_t address, const uint64_t *words, uint64_t size)
{
    return words[0] == address && words[2] == address;
}
