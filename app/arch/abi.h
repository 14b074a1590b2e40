/* How the processor lays out frames and threads. Registers have DWARF's numbers. Its own header defines
 * these:
 *
 *   LS_DWARF_RETURN            the register in whose place unwind tables describe the return address
 *   LS_PRESERVED_REGISTERS     those that survive a call
 *   LS_SYSTEM_CALL_REGISTERS   the numbers of those for a system call's arguments, in order
 *   LS_CALL_PUSHES             the bytes by which a call moves the stack pointer
 *   LS_SHORT_CODE              the bytes that tell a stub or a signal's return
 *   LS_DETOUR_JUMP_SIZE        the bytes that may change at the start of a function
 *   LS_SIGNAL_FRAME_REGISTERS  where a signal's frame has all registers in order, if its return has no tables
 *   LS_HASH_GROUP              the control bytes that Rust's hash tables compare at once
 *   ls_is_pthread()            whether the words that were read at an address look like a struct pthread */
#pragma once

#include "preload/protocol.h"

#include <elf.h>

typedef uint64_t LsRegisterSet;

#define LS_REGISTER_BIT(number) ((LsRegisterSet)1 << (number))

enum { LS_FRAME_ALIGNMENT = 16, LS_FRAME_RECORD = 16 }; /* that is, a frame pointer and a return address */

#if defined __x86_64__
#include "arch/x86_64/abi.h"
#elif defined __aarch64__
#include "arch/aarch64/abi.h"
#endif
