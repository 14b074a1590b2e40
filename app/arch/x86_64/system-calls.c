#include "arch/tracee-private.h"

#include "preload/arch/finisher.h"

#include <stddef.h>
#include <sys/ptrace.h>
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

void ls_tracee_confirm_sleep(pid_t tid, const LsSleep *sleep)
{
}

bool ls_tracee_restart_call(pid_t tid, const LsSystemCall *call, LsForeseeHandler foresee)
{
    ptrace(PTRACE_POKEUSER, tid, offsetof(Registers, rax), (long)-LS_RESTART_UNLESS_HANDLED);
    return true;
}

void ls_tracee_send_to_finisher(pid_t tid, uint64_t finisher, LsRange libc, const LsSystemCall *call,
                                LsForeseeHandler foresee)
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
        if (!ls_tracee_write(tid, r.rsp, &frame, sizeof frame))
            return;
    }
    ptrace(PTRACE_SETREGS, tid, 0, &r);
}
