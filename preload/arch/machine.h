/* The little that the helper must know of the processor. Its own header defines these:
 *
 *   ls_syscall6()             sets no errno, is no cancellation point, and cannot be interposed
 *   LS_REGISTER_*             DWARF's numbers, which are also libunwind's. BP is the frame pointer
 *   LS_SIGNAL_CONTEXT_OFFSET  from the stack pointer that a handler returns with, to the ucontext_t
 *   LS_CONTEXT_*              the places of registers within that
 *   LS_SMALLEST_SIGNAL_STACK  for the kernel's frame with all vector registers, and a few words more
 *   ls_find_return_address()  of the hook that was called with that stack pointer, and has led to this call
 *   ls_call_site()            the address whose unwind rule holds for a return address
 *   ls_is_frameless()         a signal came there, in code that returns by the link register with sp as it is
 *   ls_read_unwind_word()     a word of the module with that search table, as libunwind is to see it for `pc`
 *   LS_TRAPS_COME_FIRST       a watchpoint fires before its access, and again each time that is tried
 *   ls_steps_itself()         the program, and not a tracer, has asked for a trap after each instruction */
#pragma once

#include "protocol.h"

#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

#if defined __x86_64__
#include "x86_64/machine.h"
#elif defined __aarch64__
#include "aarch64/machine.h"
#endif

/* All that the fast walk needs of a frame. `pc` is a return address; an exact address is stored plus one. */
typedef struct {
    uintptr_t pc, sp, bp;
} LsCaller;

/* Only in the function that the program called, or one that is always inlined into it. */
#define LS_CALLER()                                                                                          \
    ((LsCaller){(uintptr_t)__builtin_return_address(0), LS_CALLERS_SP(),                                     \
                *(uintptr_t *)__builtin_frame_address(0)})

static inline uintptr_t ls_own_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

static inline uintptr_t ls_context_read(const ucontext_t *context, size_t place)
{
    return *(const uintptr_t *)((const char *)context + place);
}

static inline LsCaller ls_interrupted_frame(const ucontext_t *context)
{
    return (LsCaller){ls_context_read(context, LS_CONTEXT_PC) + 1, ls_context_read(context, LS_CONTEXT_SP),
                      ls_context_read(context, LS_CONTEXT_BP)};
}

/* The kernel's flag for a handler that names its way back. */
enum { LS_SA_RESTORER = 0x04000000 };

/* The kernel's struct sigaction. */
typedef struct {
    void (*handler)(int);
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
} LsKernelAction;

typedef struct {
    uintptr_t values[LS_N_REGISTERS];
} LsRegisters;

/* Stores the registers that survive a call, as they are at the return from this one. */
void ls_registers_capture(LsRegisters *registers);

/* Zeroes those that do not survive a call. */
void ls_registers_drop_scratch(LsRegisters *registers);

/* Puts those of another kind that do survive it in the room that this has left. */
void ls_registers_add_vectors(LsRegisters *registers);

void ls_call_on_stack(void (*function)(void *), void *argument, void *top);

/* Whether a signal handler returns to `pc`, in libc or the kernel's own code. */
bool ls_is_signal_return(uintptr_t pc, LsRange libc);

/* Where the registers and the live stack of an interrupted thread are. */
LsRequestEvent ls_interrupted_state(const ucontext_t *context, LsRange libc);

/* Not a function: the supervisor sends a thread here to finish a write that a check cut short. */
extern const char ls_transfer_finisher[];

/* Nor is this: it makes ls_trap_action the action of SIGTRAP again, and returns with no register changed. See
 * ls_tracee_run_routine(). */
extern const char ls_trap_restorer[];
extern uint64_t ls_trap_action[4]; /* the kernel's struct sigaction */

/* In the handler of a trap that a killed supervisor has left behind: sees to it that the thread gets past. */
void ls_pass_leftover_trap(void);

/* What the loader has added to PROT_EXEC for the code of the module with those segments. */
int ls_code_protection(const Elf64_Phdr *segments, size_t count, uintptr_t bias);

LsCopier ls_describe_copier(void);
