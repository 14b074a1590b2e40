/* The little that the helper must know of the processor. */
#pragma once

#include "protocol.h"

#include <stdbool.h>
#include <ucontext.h>

/* Unlike libc's wrappers, this sets no errno, is no cancellation point, and cannot be interposed. */
static inline long ls_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

/* All that the fast walk needs of a frame. `pc` is a return address; an exact address is stored plus one. */
typedef struct {
    uintptr_t pc, sp, bp;
} LsCaller;

/* Only in the function that the program called, or one that is always inlined into it. */
#define LS_CALLER()                                                                                          \
    ((LsCaller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_frame_address(0) + 16,          \
                *(uintptr_t *)__builtin_frame_address(0)})

static inline LsCaller ls_interrupted_frame(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    return (LsCaller){saved[REG_RIP] + 1, saved[REG_RSP], saved[REG_RBP]};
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

/* In DWARF's order, which is also libunwind's. */
enum { LS_REGISTER_BP = 6, LS_REGISTER_SP = 7, LS_REGISTER_PC = 16, LS_N_REGISTERS };

typedef struct {
    uintptr_t values[LS_N_REGISTERS];
} LsRegisters;

/* Stores the registers that survive a call, as they are at the return from this one. */
void ls_registers_capture(LsRegisters *registers);

/* Zeroes those that do not survive a call. */
void ls_registers_drop_scratch(LsRegisters *registers);

void ls_call_on_stack(void (*function)(void *), void *argument, void *top);

/* Whether `pc`, which is in libc, is where a signal handler returns to. */
bool ls_is_signal_return(uintptr_t pc);

/* Where the registers and the live stack of an interrupted thread are. */
LsRequestEvent ls_interrupted_state(const ucontext_t *context, LsRange libc);

/* Not a function: the supervisor sends a thread here to finish a write that a check cut short. */
extern const char ls_transfer_finisher[];

/* Nor is this: it makes ls_trap_action the action of SIGTRAP again, and returns with no register changed. Its
 * return address lies below the red zone. */
extern const char ls_trap_restorer[];
extern uint64_t ls_trap_action[4]; /* the kernel's struct sigaction */

/* A handler sees the trap flag only if the program has set it, and not a tracer. */
static inline bool ls_steps_itself(const ucontext_t *context)
{
    const greg_t trap_flag = 1 << 8;
    return context->uc_mcontext.gregs[REG_EFL] & trap_flag;
}

LsCopier ls_describe_copier(void);
