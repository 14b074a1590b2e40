#include "arch/tracee.h"

#include "preload/arch/x86_64/finisher.h"

#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

typedef struct user_regs_struct Registers;

bool ls_tracee_read_call(pid_t tid, LsSystemCall *call)
{
    Registers r;
    /* The instruction leaves its return address in rcx. Once a restart is set up, rip differs from that. */
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0 || (int)r.orig_rax < 0 || r.rcx != r.rip)
        return false;
    *call = (LsSystemCall){(int)r.orig_rax, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}, (int64_t)r.rax};
    return true;
}

void ls_tracee_set_result(pid_t tid, int64_t result)
{
    ptrace(PTRACE_POKEUSER, tid, offsetof(Registers, rax), result);
}

bool ls_tracee_lacks_finisher(pid_t tid, uint64_t finisher)
{
    uint64_t mark = 0;
    ssize_t count = process_vm_readv(tid, &(struct iovec){&mark, sizeof mark}, 1,
                                     &(struct iovec){(void *)(finisher - sizeof mark), sizeof mark}, 1, 0);
    return count < 0 ? errno == EFAULT : mark != LS_FINISHER_MARK;
}

void ls_tracee_send_to_finisher(pid_t tid, uint64_t finisher, const LsSystemCall *call)
{
    Registers r;
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0)
        return;
    if ((r.r12 ^ r.rip) == LS_FINISHER_MARK) {
        r.r12 = 0;
    } else {
        LsFinisherFrame frame = {*call, r.rip};
        r.rsp -= LS_RED_ZONE + sizeof frame;
        r.rip = finisher + LS_SYSCALL_LENGTH;
        r.rax = -LS_RESTART_UNLESS_HANDLED;
        if (process_vm_writev(tid, &(struct iovec){&frame, sizeof frame}, 1,
                              &(struct iovec){(void *)r.rsp, sizeof frame}, 1, 0) != sizeof frame)
            return;
    }
    ptrace(PTRACE_SETREGS, tid, 0, &r);
}

bool ls_call_restarts_exactly(const LsSystemCall *call)
{
    switch (call->number) {
    case SYS_clock_nanosleep:
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_pause:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_restart_syscall:
    case SYS_rt_sigsuspend:
    case SYS_select:
    case SYS_wait4:
    case SYS_waitid:
        return true;
    case SYS_epoll_pwait:
    case SYS_epoll_wait:
        return (int)call->arguments[3] < 0;
    case SYS_rt_sigtimedwait:
        return call->arguments[2] == 0;
    default:
        return false;
    }
}
