/* How x86-64 lays out frames and thread-local data. */
#pragma once

#include "preload/protocol.h"

/* DWARF's numbers. */
enum { LS_DWARF_FP = 6, LS_DWARF_SP = 7, LS_DWARF_PC = 16, LS_N_DWARF_REGISTERS };

enum {
    LS_PRESERVED_REGISTERS = 1 << 3 | 1 << LS_DWARF_FP | 15 << 12, /* across a call, as a bit for each */
    LS_ARGUMENT_REGISTERS = 1 << 5 | 1 << 4 | 1 << 1 | 1 << 2 | 1 << 8 | 1 << 9,
    LS_FIRST_ARGUMENT = 5,
    LS_SECOND_ARGUMENT = 4,
    LS_RESULT_REGISTER = 0,
    LS_FRAME_ALIGNMENT = 16,
    LS_FRAME_RECORD = 16, /* bytes from a frame pointer up to the frame's canonical address */
    LS_RED_ZONE = 128,    /* bytes below the stack pointer that a function may use */
    LS_LONGEST_CALL = 7,  /* bytes */
    LS_SHORT_CODE = 16,   /* bytes that tell a stub or a signal's return */
};

/* A thread's static TLS, of `size` bytes in all, lies below the thread pointer, and struct pthread above it.
 */
static inline LsRange ls_static_tls_range(uint64_t thread_pointer, uint64_t pthread_size, uint64_t size)
{
    return (LsRange){thread_pointer + pthread_size - size, thread_pointer + pthread_size};
}

/* The first and the third word at a thread pointer hold the pointer itself. */
static inline int ls_is_thread_pointer(uint64_t address, const uint64_t words[3])
{
    return words[0] == address && words[2] == address;
}

/* The line of a thread's status in /proc, and the word in it, that tell of a shadow stack. It would refuse
 * the return of a borrowed thread. */
#define LS_THREAD_FEATURES "x86_Thread_features"
#define LS_SHADOW_STACK_FEATURE "shstk"
