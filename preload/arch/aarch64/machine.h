/* See arch/machine.h. */
#pragma once

static inline long ls_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    /* The kernel changes x8 when it restarts a sleep. */
    __asm__ volatile("svc 0" : "+r"(x0), "+r"(x8) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}

#ifdef __clang__
#define LS_CALLERS_SP() ((uintptr_t)__builtin_sponentry())
#else
#define LS_CALLERS_SP() ((uintptr_t)__builtin_dwarf_cfa())
#endif
#define LS_UNWIND_PREFIX "_Uaarch64_"

enum { LS_REGISTER_BP = 29, LS_REGISTER_LINK, LS_REGISTER_SP, LS_REGISTER_PC, LS_N_REGISTERS };
enum { LS_SMALLEST_SIGNAL_STACK = 8192, LS_TRAPS_COME_FIRST = true };

enum {
    LS_SIGNAL_CONTEXT_OFFSET = sizeof(siginfo_t),
    LS_CONTEXT_SP = offsetof(ucontext_t, uc_mcontext.sp),
    LS_CONTEXT_BP = offsetof(ucontext_t, uc_mcontext.regs[LS_REGISTER_BP]),
    LS_CONTEXT_PC = offsetof(ucontext_t, uc_mcontext.pc),
    LS_CONTEXT_LINK = offsetof(ucontext_t, uc_mcontext.regs[LS_REGISTER_LINK]),
};

/* The hook has the last of the frame records below its caller's frame. */
static inline uintptr_t ls_find_return_address(uintptr_t sp)
{
    const uintptr_t *record = __builtin_frame_address(0);
    while (record[0] > (uintptr_t)record && record[0] < sp)
        record = (const uintptr_t *)record[0];
    return ls_strip_signature(record[1]);
}

uintptr_t ls_call_site(uintptr_t return_address);
bool ls_is_frameless(uintptr_t return_address);
uint64_t ls_read_unwind_word(const uint8_t *table, uintptr_t pc, uintptr_t address);

static inline bool ls_steps_itself(const ucontext_t *context)
{
    return false;
}

/* The same two instructions as the kernel's, by which every unwinder knows a signal's frame. */
extern const char ls_signal_return[];
