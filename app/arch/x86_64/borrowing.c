#include "arch/borrowing.h"

#include "arch/tracee-private.h"
#include "preload/arch/finisher.h"
#include "preload/arch/x86_64/copier.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

typedef struct user_regs_struct Registers;

static Registers own_registers;
static uint64_t own_mask;

/* Where the kernel would take the thread if no signal came. */
static LsCopierFrame describe_return(void)
{
    const Registers *r = &own_registers;
    LsCopierFrame frame = {own_mask, r->rax, r->rcx, r->rdx, r->rsi, r->rdi, r->r10, r->r11, r->rip};
    if ((int)r->orig_rax >= 0 && -r->rax >= LS_FIRST_RESTART_CODE && -r->rax <= LS_LAST_RESTART_CODE) {
        frame.rax = -r->rax == LS_LAST_RESTART_CODE ? SYS_restart_syscall : r->orig_rax;
        frame.rip -= LS_SYSCALL_LENGTH;
    }
    return frame;
}

bool ls_tracee_borrow(pid_t tid, const LsCopier *copier)
{
    const unsigned long long code_segment_of_64_bits = 0x33;
    uint64_t blocked = ~(UINT64_C(1) << (SIGSYS - 1));
    if (ptrace(PTRACE_GETREGS, tid, 0, &own_registers) != 0 ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &own_mask) != 0 ||
        own_registers.cs != code_segment_of_64_bits)
        return false;
    own_registers.rip = ls_tracee_abort_sequence(tid, own_registers.rip);
    LsCopierFrame frame = describe_return();
    /* In this order, the thread finds its way back from any step. */
    if (!ls_tracee_write(tid, copier->frame, &frame, sizeof frame) ||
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

bool ls_tracee_plan_last_call(LsSystemCall *call)
{
    return false;
}

void ls_tracee_give_back(pid_t tid)
{
    ptrace(PTRACE_SETSIGMASK, tid, sizeof own_mask, &own_mask);
    ptrace(PTRACE_SETREGS, tid, 0, &own_registers);
}
