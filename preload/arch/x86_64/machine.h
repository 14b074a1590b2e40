/* See arch/machine.h. */
#pragma once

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

#define LS_CALLERS_SP() ((uintptr_t)__builtin_frame_address(0) + 16)
#define LS_UNWIND_PREFIX "_Ux86_64_"

enum { LS_REGISTER_BP = 6, LS_REGISTER_SP = 7, LS_REGISTER_PC = 16, LS_N_REGISTERS };
enum { LS_REGISTER_LINK = LS_REGISTER_PC, LS_SMALLEST_SIGNAL_STACK = 4096, LS_TRAPS_COME_FIRST = false };

enum {
    LS_SIGNAL_CONTEXT_OFFSET = 0,
    LS_CONTEXT_SP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]),
    LS_CONTEXT_BP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]),
    LS_CONTEXT_PC = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
    LS_CONTEXT_LINK = LS_CONTEXT_PC,
};

static inline uintptr_t ls_find_return_address(uintptr_t sp)
{
    return ((const uintptr_t *)sp)[-1];
}

static inline uintptr_t ls_call_site(uintptr_t return_address)
{
    return return_address - 1;
}

static inline bool ls_is_frameless(uintptr_t return_address)
{
    return false;
}

static inline uint64_t ls_read_unwind_word(const uint8_t *table, uintptr_t pc, uintptr_t address)
{
    return *(const uint64_t *)address;
}

static inline bool ls_steps_itself(const ucontext_t *context)
{
    const greg_t trap_flag = 1 << 8;
    return context->uc_mcontext.gregs[REG_EFL] & trap_flag;
}
