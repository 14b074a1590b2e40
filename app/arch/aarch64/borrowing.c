#include "arch/borrowing.h"

#include "arch/aarch64/saved-state.h"

#include <sys/syscall.h>

static LsSavedState own_state;

bool ls_tracee_borrow(pid_t tid, const LsCopier *copier)
{
    uint64_t blocked = ~(UINT64_C(1) << (SIGSYS - 1));
    LsSystemCall call;
    bool is_in_call = ls_tracee_read_call(tid, &call);
    /* In this order, the thread finds its way back from any step. */
    if (!ls_state_save(tid, &own_state) ||
        !ls_tracee_write(tid, copier->frame, &own_state.frame, own_state.size) ||
        !ls_tracee_prepare_call(tid, copier->call, &(LsSystemCall){SYS_getpid}))
        return false;
    ls_state_plan_last_call(&own_state, is_in_call ? &call : NULL);
    ptrace(PTRACE_SETSIGMASK, tid, sizeof blocked, &blocked);
    return true;
}

bool ls_tracee_prepare_call(pid_t tid, uint64_t routine, const LsSystemCall *call)
{
    LsGeneralRegisters r;
    if (!ls_tracee_get_general(tid, &r))
        return false;
    r.pc = routine;
    r.regs[LS_CALL_NUMBER_REGISTER] = call->number;
    memcpy(r.regs, call->arguments, sizeof call->arguments);
    return ls_tracee_divert(tid, r);
}

bool ls_tracee_plan_last_call(LsSystemCall *call)
{
    *call = own_state.frame.call;
    return true;
}

void ls_tracee_give_back(pid_t tid)
{
    ls_state_restore(tid, &own_state, ls_tracee_get_call_number(tid) == SYS_getpid);
}
