#include "arch/loan-routine.h"

#include "arch/tracee-private.h"
#include "preload/arch/finisher.h"

#include <cpuid.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

typedef struct user_regs_struct Registers;

#define SET_SIGNAL_MASK(offset)                                                                              \
    "mov $14, %eax\n mov $2, %edi\n lea " #offset "(%rbx), %rsi\n xor %edx, %edx\n mov $8, %r10d\n "         \
    "syscall\n"
#define WITH_VECTORS(operation)                                                                              \
    "or $-1, %eax\n or $-1, %edx\n cmpb $0, 104(%rbx)\n je 8f\n x" operation "64 (%rsp)\n jmp 9f\n"          \
    "8: fx" operation "64 (%rsp)\n 9:\n"

// clang-format off
__asm__(".section .rodata\n"
        ".globl ls_loan_code, ls_loan_pause, ls_loan_finish\n"
        "ls_loan_code:\n"
        "mov %rsp, %rbx\n"
        "mov $9, %eax\n" /* mmap */
        "xor %edi, %edi\n"
        "mov $0x50000, %esi\n"
        "mov $3, %edx\n"
        "mov $0x22, %r10d\n"
        "or $-1, %r8\n"
        "xor %r9d, %r9d\n"
        "syscall\n"
        "cmp $-4096, %rax\n"
        "ja 4f\n"
        "mov %rax, 96(%rbx)\n"
        "lea 0x48000(%rax), %rsp\n"
        WITH_VECTORS("save")
        "cld\n"
        "call *88(%rbx)\n"
        "mov %rax, %r12\n"
        "mov (%rax), %r13d\n"

        "1:\n" SET_SIGNAL_MASK(80)
        "ls_loan_pause:\n"
        "xor %eax, %eax\n"
        "xchg %rax, (%rbx)\n"
        "test %rax, %rax\n"
        "jz 2f\n"
        "mov 8(%rbx), %rdi\n"
        "mov 16(%rbx), %rsi\n"
        "mov 24(%rbx), %rdx\n"
        "mov 32(%rbx), %rcx\n"
        "mov 40(%rbx), %r8\n"
        "mov 48(%rbx), %r9\n"
        "call *%rax\n"
        "mov %rax, 64(%rbx)\n"
        "mov 56(%rbx), %rcx\n"
        "mov %rax, (%rcx)\n"
        "jmp 1b\n"

        "2: mov %r13d, (%r12)\n"
        "mov $8, %ebp\n"
        "3: mov 104(%rbx, %rbp, 8), %edi\n"
        "test %edi, %edi\n"
        "js 5f\n"
        "mov $3, %eax\n" /* close */
        "syscall\n"
        "5: dec %ebp\n"
        "jnz 3b\n"
        WITH_VECTORS("rstor")
        "mov %rbx, %rsp\n"
        "mov $11, %eax\n" /* munmap */
        "mov 96(%rbx), %rdi\n"
        "mov $0x50000, %esi\n"
        "syscall\n"

        "4:\n" SET_SIGNAL_MASK(72)
        "ls_loan_finish:\n"
        "add $176, %rsp\n"
        ".irp register, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax\n"
        "pop %\\register\n"
        ".endr\n"
        "popf\n"
        "ret $128\n"
        ".org ls_loan_code + 320\n"
        ".text\n");
// clang-format on

static Registers own_registers;

static bool has_xsave(void)
{
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE;
}

/* What the kernel would do on the way out of an interrupted call, with no signal to handle. */
static Registers restart_call(Registers r)
{
    int64_t error = -(int64_t)r.rax;
    if ((int)r.orig_rax >= 0 && error >= LS_FIRST_RESTART_CODE && error <= LS_LAST_RESTART_CODE) {
        r.rax = error == LS_LAST_RESTART_CODE ? SYS_restart_syscall : r.orig_rax;
        r.rip -= LS_SYSCALL_LENGTH;
    }
    return r;
}

uint64_t ls_tracee_enter_loan(pid_t tid, uint64_t code, LsLoanFrame frame)
{
    if (ptrace(PTRACE_GETREGS, tid, 0, &own_registers) != 0)
        return 0;
    own_registers.rip = ls_tracee_abort_sequence(tid, own_registers.rip);
    Registers r = restart_call(own_registers);
    frame.has_xsave = has_xsave();
    struct {
        LsLoanFrame frame;
        uint64_t saved[17]; /* as the routine pops them */
    } pushed = {frame,
                {r.r15, r.r14, r.r13, r.r12, r.r11, r.r10, r.r9, r.r8, r.rbp, r.rdi, r.rsi, r.rdx, r.rcx,
                 r.rbx, r.rax, r.eflags, r.rip}};
    r.rip = code;
    r.rsp -= LS_RED_ZONE + sizeof pushed;
    r.orig_rax = -1;
    return ls_tracee_write(tid, r.rsp, &pushed, sizeof pushed) && ptrace(PTRACE_SETREGS, tid, 0, &r) == 0
               ? r.rsp
               : 0;
}

void ls_tracee_end_loan(pid_t tid)
{
    ptrace(PTRACE_SETREGS, tid, 0, &own_registers);
}
