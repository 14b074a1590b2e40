#include "arch/machine.h"

#include "arch/assembly.h"
#include "arch/finisher.h"
#include "arch/x86_64/copier.h"

#include <signal.h>
#include <string.h>

_Static_assert(sizeof(LsFinisherFrame) + LS_RED_ZONE == 200 && LS_FINISHER_MARK == 0x4c65616b73636f70,
               "as in the code below");

// clang-format off
__asm__(LS_BEGIN("ls_registers_capture")
        "mov %rbx, 3*8(%rdi)\n"
        "mov %rbp, 6*8(%rdi)\n"
        "lea 8(%rsp), %rax\n"
        "mov %rax, 7*8(%rdi)\n"
        "mov %r12, 12*8(%rdi)\n"
        "mov %r13, 13*8(%rdi)\n"
        "mov %r14, 14*8(%rdi)\n"
        "mov %r15, 15*8(%rdi)\n"
        "mov (%rsp), %rax\n"
        "mov %rax, 16*8(%rdi)\n"
        "ret\n"
        LS_END("ls_registers_capture"));

__asm__(LS_BEGIN("ls_call_on_stack")
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "mov %rdi, %rax\n"
        "mov %rsi, %rdi\n"
        "call *%rax\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        LS_END("ls_call_on_stack"));

/* See finisher.h. As a system call does, it leaves the flags and all registers but rax, rcx and r11 alone. */
__asm__(".text\n.balign 8\n.quad 0x4c65616b73636f70\n"
        LS_BEGIN("ls_transfer_finisher")
        ".cfi_def_cfa_offset 200\n"
        ".cfi_offset %rip, -136\n"
        "jmp 1f\n"
        "mov 56(%rsp), %rax\n"
        "jmp 2f\n"
        "1: mov %rsp, %rdi\n"
        "pushf\n"
        ".cfi_adjust_cfa_offset 8\n"
        "push %rbp\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa %rbp, 216\n"
        ".cfi_offset %rbp, -216\n"
        "and $-16, %rsp\n"
        "call ls_finish_transfer\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 208\n"
        ".cfi_restore %rbp\n"
        "popf\n"
        ".cfi_adjust_cfa_offset -8\n"
        "2: mov 8(%rsp), %rdi\n"
        "mov 16(%rsp), %rsi\n"
        "mov 24(%rsp), %rdx\n"
        "mov 32(%rsp), %r10\n"
        "mov 40(%rsp), %r8\n"
        "mov 48(%rsp), %r9\n"
        "mov 64(%rsp), %rcx\n"
        "lea 200(%rsp), %rsp\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_register %rip, %rcx\n"
        "jmp *%rcx\n"
        LS_END("ls_transfer_finisher"));

#define PUSH(name) "push %" name "\n.cfi_adjust_cfa_offset 8\n"
#define POP(name) "pop %" name "\n.cfi_adjust_cfa_offset -8\n"

__asm__(LS_BEGIN("ls_trap_restorer")
        ".cfi_def_cfa_offset 136\n"
        ".cfi_offset %rip, -136\n"
        PUSH("rax") PUSH("rcx") PUSH("rdx") PUSH("rsi") PUSH("rdi") PUSH("r10") PUSH("r11")
        "mov $13, %eax\n" /* rt_sigaction */
        "mov $5, %edi\n"  /* SIGTRAP */
        "lea ls_trap_action(%rip), %rsi\n"
        "mov $0, %edx\n"
        "mov $8, %r10d\n"
        "syscall\n"
        POP("r11") POP("r10") POP("rdi") POP("rsi") POP("rdx") POP("rcx") POP("rax")
        "ret $128\n"
        LS_END("ls_trap_restorer"));

/* See LsCopier. These touch neither the stack, which may be a small one, nor the flags. */
__asm__(LS_BEGIN("ls_copier_last_call")
        ".cfi_undefined %rip\n"
        "syscall\n"
        ".Lend_copy: mov $60, %eax\n" /* exit */
        "jmp ls_copier_last_call\n"
        LS_END("ls_copier_last_call")
        LS_BEGIN("ls_copier_call")
        ".cfi_undefined %rip\n"
        "syscall\n"
        "mov %rax, %rcx\n"
        "jrcxz .Lend_copy\n"
        "mov $14, %eax\n" /* rt_sigprocmask */
        "mov $2, %edi\n"  /* SIG_SETMASK */
        "lea ls_copier_frame(%rip), %rsi\n"
        "mov $0, %edx\n"
        "mov $8, %r10d\n"
        "syscall\n"
        "mov ls_copier_frame+8(%rip), %rax\n"
        "mov ls_copier_frame+16(%rip), %rcx\n"
        "mov ls_copier_frame+24(%rip), %rdx\n"
        "mov ls_copier_frame+32(%rip), %rsi\n"
        "mov ls_copier_frame+40(%rip), %rdi\n"
        "mov ls_copier_frame+48(%rip), %r10\n"
        "mov ls_copier_frame+56(%rip), %r11\n"
        "jmp *ls_copier_frame+64(%rip)\n"
        LS_END("ls_copier_call"));
// clang-format on

extern const char ls_copier_call[], ls_copier_last_call[];
__attribute__((used)) LsCopierFrame ls_copier_frame;

LsCopier ls_describe_copier(void)
{
    return (LsCopier){(uintptr_t)ls_copier_call, (uintptr_t)ls_copier_last_call, (uintptr_t)&ls_copier_frame};
}

uint64_t ls_trap_action[4];

void ls_registers_drop_scratch(LsRegisters *registers)
{
    static const unsigned char scratch[] = {0, 1, 2, 4, 5, 8, 9, 10, 11};
    for (size_t i = 0; i < sizeof scratch; i++)
        registers->values[scratch[i]] = 0;
}

void ls_registers_add_vectors(LsRegisters *registers)
{
}

int ls_code_protection(const Elf64_Phdr *segments, size_t count, uintptr_t bias)
{
    return 0;
}

void ls_pass_leftover_trap(void)
{
}

bool ls_is_signal_return(uintptr_t pc, LsRange libc)
{
    static const unsigned char rt_sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    return ls_range_contains(libc, pc) && memcmp((const void *)pc, rt_sigreturn, sizeof rt_sigreturn) == 0;
}

static bool is_system_call(uintptr_t pc)
{
    return memcmp((const void *)pc, "\x0f\x05", 2) == 0;
}

LsRequestEvent ls_interrupted_state(const ucontext_t *context, LsRange libc)
{
    const greg_t *general = context->uc_mcontext.gregs;
    uintptr_t pc = general[REG_RIP];
    LsRequestEvent state = {
        .stack_pointer = general[REG_RSP],
        .registers = {(uintptr_t)general, (uintptr_t)&general[REG_RIP]},
        .pc = pc,
        .frame_pointer = general[REG_RBP],
    };
    /* In one of libc's system calls, the red zone and the vector registers hold only leftovers. */
    if (ls_range_contains(libc, pc) && (is_system_call(pc) || is_system_call(pc - 2)))
        return state;

    const char *vectors = (const char *)context->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes *extension = (const void *)(vectors + 464);
    bool extended = extension->magic1 == FP_XSTATE_MAGIC1;
    state.registers.end = (uintptr_t)vectors + (extended ? extension->xstate_size : 512);
    state.stack_pointer -= LS_RED_ZONE;
    return state;
}
