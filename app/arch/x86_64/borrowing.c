#include "arch/borrowing.h"

#include "arch/tracee.h"
#include "preload/arch/x86_64/copier.h"
#include "preload/arch/x86_64/finisher.h"

#include <linux/rseq.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

typedef struct user_regs_struct Registers;

/* The kernel aborts a restartable sequence when the thread next runs, but only if it is still within it. */
static bool may_be_in_sequence(pid_t tid)
{
    struct __ptrace_rseq_configuration rseq;
    return ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof rseq, &rseq) < 0 ||
           (rseq.rseq_abi_pointer &&
            ptrace(PTRACE_PEEKDATA, tid, rseq.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), 0) != 0);
}

/* Where the kernel would take the thread if no signal came. */
static LsCopierFrame describe_return(const LsBorrowedThread *saved)
{
    const Registers *r = &saved->registers;
    LsCopierFrame frame = {
        saved->signal_mask, r->rax, r->rcx, r->rdx, r->rsi, r->rdi, r->r10, r->r11, r->rip};
    if ((int)r->orig_rax >= 0 && -r->rax >= LS_FIRST_RESTART_CODE && -r->rax <= LS_LAST_RESTART_CODE) {
        frame.rax = -r->rax == LS_LAST_RESTART_CODE ? SYS_restart_syscall : r->orig_rax;
        frame.rip -= LS_SYSCALL_LENGTH;
    }
    return frame;
}

bool ls_tracee_borrow(pid_t tid, const LsCopier *copier, LsBorrowedThread *saved)
{
    const unsigned long long code_segment_of_64_bits = 0x33;
    uint64_t blocked = ~(UINT64_C(1) << (SIGSYS - 1));
    if (ptrace(PTRACE_GETREGS, tid, 0, &saved->registers) != 0 ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &saved->signal_mask) != 0 ||
        saved->registers.cs != code_segment_of_64_bits ||
        ((int)saved->registers.orig_rax < 0 && may_be_in_sequence(tid)))
        return false;
    LsCopierFrame frame = describe_return(saved);
    /* In this order, the thread finds its way back from any step. */
    if (process_vm_writev(tid, &(struct iovec){&frame, sizeof frame}, 1,
                          &(struct iovec){(void *)copier->frame, sizeof frame}, 1, 0) != sizeof frame ||
        !ls_tracee_prepare_call(tid, copier->call, &(LsSystemCall){SYS_getpid}))
        return false;
    ptrace(PTRACE_SETSIGMASK, tid, sizeof blocked, &blocked);
    return true;
}

bool ls_tracee_prepare_call(pid_t tid, uint64_t routine, const LsSystemCall *call)
{
    Registers r;
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0)
        return false;
    r.orig_rax = -1; /* nothing is to be restarted */
    r.rip = routine;
    r.rax = call->number;
    r.rdi = call->arguments[0];
    r.rsi = call->arguments[1];
    r.rdx = call->arguments[2];
    r.r10 = call->arguments[3];
    return ptrace(PTRACE_SETREGS, tid, 0, &r) == 0;
}

void ls_tracee_give_back(pid_t tid, const LsBorrowedThread *saved)
{
    ptrace(PTRACE_SETSIGMASK, tid, sizeof saved->signal_mask, &saved->signal_mask);
    ptrace(PTRACE_SETREGS, tid, 0, &saved->registers);
}
