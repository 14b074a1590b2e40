#include "arch/x86_64/machine.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { RED_ZONE = 128 };

#define BEGIN(name)                                                                                          \
    ".text\n.globl " name "\n.hidden " name "\n.type " name ", @function\n" name ":\n.cfi_startproc\n"
#define END(name) ".cfi_endproc\n.size " name ", . - " name "\n"

/* Sends what a writev or sendmsg has left after `done` bytes, and returns how much that was. It must leave
 * the vector registers alone, as a system call does. */
__attribute__((used)) static long finish_vectors(long descriptor, const void *data, long third, long call,
                                                 size_t done)
{
    const struct msghdr *message = data;
    bool is_message = call == SYS_sendmsg;
    const struct iovec *part = is_message ? message->msg_iov : data;
    long total = 0;
    for (size_t left = is_message ? message->msg_iovlen : (size_t)(int)third; left > 0; left--, part++) {
        size_t skipped = done < part->iov_len ? done : part->iov_len;
        long size = (long)(part->iov_len - skipped), start = (long)part->iov_base + (long)skipped;
        done -= skipped;
        long sent =
            size ? ls_syscall6(is_message ? SYS_sendto : SYS_write, descriptor, start, size, third, 0, 0) : 0;
        total += sent > 0 ? sent : 0;
        if (sent != size)
            break;
    }
    return total;
}

_Static_assert(LS_VECTOR_FINISHER_OFFSET == 64, "as in the code below");

// clang-format off
__asm__(BEGIN("ls_registers_capture")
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
        END("ls_registers_capture"));

__asm__(BEGIN("ls_call_on_stack")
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
        END("ls_call_on_stack"));

/* Entered with the call's registers set for the rest of the transfer, and with four words pushed below the red
 * zone: the bytes done, the first rsi and rdx, and where to go on. A system call may clobber rcx and r11.
 * At the second entry, for writev and sendmsg, the registers are those of the whole call. */
__asm__(BEGIN("ls_transfer_finisher")
        ".cfi_def_cfa_offset 160\n"
        ".cfi_offset %rip, -136\n"
        "syscall\n"
        "1: xor %ecx, %ecx\n"
        "test %rax, %rax\n"
        "cmovs %rcx, %rax\n"
        "add (%rsp), %rax\n"
        "mov 8(%rsp), %rsi\n"
        "mov 16(%rsp), %rdx\n"
        "mov 24(%rsp), %rcx\n"
        "add $160, %rsp\n"
        ".cfi_remember_state\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_register %rip, %rcx\n"
        "jmp *%rcx\n"
        ".cfi_restore_state\n"
        ".org ls_transfer_finisher + 64\n"
        "mov %rsp, %r11\n"
        ".cfi_def_cfa_register %r11\n"
        "push %rbp\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa %rbp, 168\n"
        ".cfi_offset %rbp, -168\n"
        "and $-16, %rsp\n"
        "push %rdi\n"
        "push %r8\n"
        "push %r9\n"
        "push %r10\n"
        "mov %eax, %ecx\n"
        "mov (%r11), %r8\n"
        "call finish_vectors\n"
        "pop %r10\n"
        "pop %r9\n"
        "pop %r8\n"
        "pop %rdi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 160\n"
        ".cfi_restore %rbp\n"
        "jmp 1b\n"
        END("ls_transfer_finisher"));
// clang-format on

void ls_registers_drop_scratch(LsRegisters *registers)
{
    static const unsigned char scratch[] = {0, 1, 2, 4, 5, 8, 9, 10, 11};
    for (size_t i = 0; i < sizeof scratch; i++)
        registers->values[scratch[i]] = 0;
}

bool ls_is_signal_return(uintptr_t pc)
{
    static const unsigned char rt_sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    return memcmp((const void *)pc, rt_sigreturn, sizeof rt_sigreturn) == 0;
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
    state.stack_pointer -= RED_ZONE;
    return state;
}
