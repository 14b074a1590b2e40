#include "arch/loan.h"

#include "arch/tracee.h"
#include "preload/arch/x86_64/finisher.h"

#include <cpuid.h>
#include <linux/rseq.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

typedef struct user_regs_struct Registers;

/* It ends at the red zone. */
typedef struct {
    uint64_t function; /* the routine zeroes it as it makes the call */
    uint64_t arguments[LS_N_CALL_ARGUMENTS];
    uint64_t result_address, result;
    uint64_t own_mask, loan_mask;
    uint64_t find_errno;
    uint64_t area; /* the scratch bytes, the stack, and the vector registers */
    uint64_t has_xsave;
    int64_t files[LS_LOAN_MOST_FILES];
    uint64_t saved[17]; /* as the routine pops them */
} Frame;

_Static_assert(offsetof(Frame, result_address) == 56 && offsetof(Frame, own_mask) == 72 &&
                   offsetof(Frame, area) == 96 && offsetof(Frame, files) == 112 &&
                   offsetof(Frame, saved) == 176,
               "as in the code below");

#define SET_SIGNAL_MASK(offset)                                                                              \
    "mov $14, %eax\n mov $2, %edi\n lea " #offset "(%rbx), %rsi\n xor %edx, %edx\n mov $8, %r10d\n "         \
    "syscall\n"
#define WITH_VECTORS(operation)                                                                              \
    "or $-1, %eax\n or $-1, %edx\n cmpb $0, 104(%rbx)\n je 8f\n x" operation "64 (%rsp)\n jmp 9f\n"          \
    "8: fx" operation "64 (%rsp)\n 9:\n"

// clang-format off
__asm__(".section .rodata\n"
        "loan_code:\n"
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
        "loan_pause:\n"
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
        "loan_finish:\n"
        "add $176, %rsp\n"
        ".irp register, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax\n"
        "pop %\\register\n"
        ".endr\n"
        "popf\n"
        "ret $128\n"
        ".org loan_code + 320\n"
        ".text\n");
// clang-format on

extern const uint8_t loan_code[LS_LOAN_CODE_SIZE], loan_pause[], loan_finish[];
_Static_assert(LS_LOAN_CODE_SIZE == 320 && LS_LOAN_MOST_FILES == 8, "as in the code above");

static Registers own_registers;
static uint64_t own_mask, code_address, frame_address;
static unsigned n_files;

static bool write_frame(pid_t tid, size_t offset, const void *bytes, size_t size)
{
    return process_vm_writev(tid, &(struct iovec){(void *)bytes, size}, 1,
                             &(struct iovec){(void *)(frame_address + offset), size}, 1, 0) == (ssize_t)size;
}

static bool has_xsave(void)
{
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE;
}

/* A fault must find its handler. And glibc holds a lock of the loader's until each thread has taken the
 * signal by which it changes their ids. */
static uint64_t choose_mask(void)
{
    const int setxid_signal = 33, kept[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, setxid_signal};
    uint64_t mask = UINT64_MAX;
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        mask &= ~(UINT64_C(1) << (kept[i] - 1));
    return mask | own_mask;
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

/* The kernel aborts a restartable sequence when the thread next runs, but only if it is still within it. */
static void abort_sequence(pid_t tid, Registers *r)
{
    struct __ptrace_rseq_configuration rseq = {0};
    struct rseq_cs sequence;
    ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof rseq, &rseq);
    if (!rseq.rseq_abi_pointer)
        return;
    long address = ptrace(PTRACE_PEEKDATA, tid, rseq.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), 0);
    if (process_vm_readv(tid, &(struct iovec){&sequence, sizeof sequence}, 1,
                         &(struct iovec){(void *)address, sizeof sequence}, 1, 0) == sizeof sequence &&
        r->rip - sequence.start_ip < sequence.post_commit_offset)
        r->rip = sequence.abort_ip;
}

bool ls_tracee_begin_loan(pid_t tid, uint64_t code, uint64_t find_errno)
{
    if (ptrace(PTRACE_GETREGS, tid, 0, &own_registers) != 0 ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof own_mask, &own_mask) != 0)
        return false;
    abort_sequence(tid, &own_registers);
    Registers r = restart_call(own_registers);
    Frame frame = {
        .own_mask = own_mask,
        .loan_mask = choose_mask(),
        .find_errno = find_errno,
        .has_xsave = has_xsave(),
        .saved = {r.r15, r.r14, r.r13, r.r12, r.r11, r.r10, r.r9, r.r8, r.rbp, r.rdi, r.rsi, r.rdx, r.rcx,
                  r.rbx, r.rax, r.eflags, r.rip},
    };
    memset(frame.files, -1, sizeof frame.files);
    n_files = 0;
    code_address = r.rip = code;
    frame_address = r.rsp = r.rsp - LS_RED_ZONE - sizeof frame;
    r.orig_rax = -1;
    for (size_t at = 0; at < sizeof loan_code; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, loan_code + at, sizeof word);
        if (ptrace(PTRACE_POKEDATA, tid, code + at, word) != 0)
            return false;
    }
    if (!write_frame(tid, 0, &frame, sizeof frame) || ptrace(PTRACE_SETREGS, tid, 0, &r) != 0)
        return false;
    ptrace(PTRACE_SETSIGMASK, tid, sizeof frame.loan_mask, &frame.loan_mask);
    return true;
}

LsLoanPoint ls_tracee_locate_in_loan(uint64_t pc)
{
    uintptr_t own = pc - code_address + (uintptr_t)loan_code;
    return own == (uintptr_t)loan_pause    ? LS_LOAN_PAUSED
           : own == (uintptr_t)loan_finish ? LS_LOAN_FINISHED
                                           : LS_LOAN_RUNNING;
}

bool ls_tracee_give_call(pid_t tid, const LsRemoteCall *call)
{
    if (call->opens_file && n_files == LS_LOAN_MOST_FILES)
        return false;
    uint64_t result_address =
        frame_address +
        (call->opens_file ? offsetof(Frame, files) + n_files++ * sizeof(int64_t) : offsetof(Frame, result));
    /* The function comes last, as it makes the rest count. */
    return write_frame(tid, offsetof(Frame, arguments), call->arguments, sizeof call->arguments) &&
           write_frame(tid, offsetof(Frame, result_address), &result_address, sizeof result_address) &&
           write_frame(tid, offsetof(Frame, function), &call->function, sizeof call->function);
}

uint64_t ls_tracee_read_result(pid_t tid)
{
    return ptrace(PTRACE_PEEKDATA, tid, frame_address + offsetof(Frame, result), 0);
}

uint64_t ls_tracee_find_scratch(pid_t tid)
{
    return ptrace(PTRACE_PEEKDATA, tid, frame_address + offsetof(Frame, area), 0);
}

void ls_tracee_end_loan(pid_t tid)
{
    ptrace(PTRACE_SETREGS, tid, 0, &own_registers);
}

void ls_tracee_abandon_loan(pid_t tid)
{
    ptrace(PTRACE_SETSIGMASK, tid, sizeof own_mask, &own_mask);
}
