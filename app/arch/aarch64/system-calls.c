/* Before the stop for a signal or an interruption, this kernel has forgotten the thread's call. If that is to
 * be restarted, the thread is back at its start. Otherwise the result has replaced the first argument. */
#include "arch/aarch64/saved-state.h"

#include "preload/arch/finisher.h"

#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>

static bool is_copy_confirmed;

/* The kernel keeps a copy, which it shows at a stop that seems to be for a seccomp filter. Should it show the
 * result instead, then a write would be finished on the wrong file. So it counts only once it has been seen
 * to differ. */
static bool read_first_argument(pid_t tid, const LsGeneralRegisters *r, uint64_t *argument)
{
    siginfo_t cause;
    struct __ptrace_syscall_info call = {0};
    if (ptrace(PTRACE_GETSIGINFO, tid, 0, &cause) != 0)
        return false;
    siginfo_t seeming = cause;
    seeming.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
    ptrace(PTRACE_SETSIGINFO, tid, 0, &seeming);
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call);
    ptrace(PTRACE_SETSIGINFO, tid, 0, &cause);
    *argument = call.seccomp.args[0];
    is_copy_confirmed |= call.op == PTRACE_SYSCALL_INFO_SECCOMP && *argument != r->regs[0];
    return call.op == PTRACE_SYSCALL_INFO_SECCOMP && is_copy_confirmed;
}

/* A thread that has just returned from a handler looks as if the call that the signal interrupted had just
 * ended, but the kernel's copy is not of that call. The signal's frame then still lies below its stack
 * pointer. Returns the place of the pc in that, or 0. */
static uint64_t find_spent_frame(pid_t tid, const LsGeneralRegisters *r)
{
    static char stack[LS_LARGEST_PAGE];
    const char *wanted = (const char *)r + offsetof(LsGeneralRegisters, regs[LS_CALL_NUMBER_REGISTER]);
    size_t wanted_size = (const char *)&r->pstate - wanted;
    size_t size = getauxval(AT_MINSIGSTKSZ) < sizeof stack ? getauxval(AT_MINSIGSTKSZ) : sizeof stack;
    while (size > sizeof(LsSignalFrame) && !ls_tracee_read(tid, r->sp - size, stack, size))
        size =
            size - LS_SMALLEST_PAGE > sizeof(LsSignalFrame) ? size - LS_SMALLEST_PAGE : sizeof(LsSignalFrame);
    const char *found =
        ls_tracee_read(tid, r->sp - size, stack, size) ? memmem(stack, size, wanted, wanted_size) : NULL;
    /* The finisher's frame may be left from an earlier call at the same place. Its return has the mark. */
    size_t head = offsetof(mcontext_t, regs[LS_CALL_NUMBER_REGISTER]) - offsetof(mcontext_t, fault_address);
    if (found && found >= stack + head &&
        memcmp(found - head, &(uint64_t){LS_FINISHER_MARK}, sizeof(uint64_t)) == 0)
        return 0;
    return found ? r->sp - size + (found - stack) + wanted_size - sizeof r->pc : 0;
}

bool ls_tracee_read_call(pid_t tid, LsSystemCall *call)
{
    LsGeneralRegisters r;
    if (!ls_tracee_get_general(tid, &r))
        return false;
    *call = (LsSystemCall){(int)r.regs[LS_CALL_NUMBER_REGISTER], .result = (int64_t)r.regs[0]};
    memcpy(call->arguments, r.regs, sizeof call->arguments);
    bool is_remembered = ls_tracee_get_call_number(tid) != LS_NO_CALL;
    if (!is_remembered && ls_tracee_read_instruction(tid, r.pc) == LS_SVC) {
        call->result = -LS_FIRST_RESTART_CODE;
        return true;
    }
    if (ls_tracee_read_instruction(tid, r.pc - LS_INSTRUCTION_SIZE) != LS_SVC)
        return false;
    return read_first_argument(tid, &r, &call->arguments[0]) &&
           (is_remembered || (call->arguments[0] != LS_HANDLER_MARK && !find_spent_frame(tid, &r)));
}

/* Such a call is taken up by restart_syscall, which knows how much time is left. */
static bool has_relative_timeout(const LsGeneralRegisters *r)
{
    int number = (int)r->regs[LS_CALL_NUMBER_REGISTER];
    return number == SYS_nanosleep || (number == SYS_clock_nanosleep && !(r->regs[1] & TIMER_ABSTIME)) ||
           (number == SYS_futex && (r->regs[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && r->regs[3]);
}

void ls_tracee_confirm_sleep(pid_t tid, const LsSleep *sleep)
{
    LsGeneralRegisters r;
    if (!ls_tracee_get_general(tid, &r) || r.sp != sleep->sp ||
        (int)r.regs[LS_CALL_NUMBER_REGISTER] != sleep->call.number)
        return;
    /* The kernel would do this after the stop, but not if the thread is borrowed in between. It reads only
     * the lower half, so the upper one can tell ls_state_save() what the call was. */
    if (r.pc + LS_INSTRUCTION_SIZE == sleep->pc && has_relative_timeout(&r)) {
        r.regs[LS_CALL_NUMBER_REGISTER] = r.regs[LS_CALL_NUMBER_REGISTER] << 32 | SYS_restart_syscall;
        ls_tracee_set_general(tid, &r);
    }
    /* No handler has run since, so any such frame is an old one. */
    uint64_t spent = r.pc == sleep->pc ? find_spent_frame(tid, &r) : 0;
    if (spent)
        ls_tracee_write(tid, spent, &(uint64_t){0}, sizeof(uint64_t));
}

bool ls_tracee_restart_call(pid_t tid, const LsSystemCall *call, LsForeseeHandler foresee)
{
    LsGeneralRegisters r;
    if (!ls_tracee_get_general(tid, &r))
        return false;
    if (ls_tracee_get_call_number(tid) != LS_NO_CALL) {
        r.regs[0] = -LS_RESTART_UNLESS_HANDLED;
    } else if (!foresee(tid)) {
        r.regs[0] = call->arguments[0];
        r.pc -= LS_INSTRUCTION_SIZE;
        /* This ends the mask of a call such as epoll_pwait at once, so that its signals wait for the next
         * one. */
        uint64_t usual_mask;
        if (ptrace(PTRACE_GETSIGMASK, tid, sizeof usual_mask, &usual_mask) == 0)
            ptrace(PTRACE_SETSIGMASK, tid, sizeof usual_mask, &usual_mask);
    } else {
        return false;
    }
    return ls_tracee_set_general(tid, &r);
}

void ls_tracee_send_to_finisher(pid_t tid, uint64_t finisher, LsRange libc, const LsSystemCall *call,
                                LsForeseeHandler foresee)
{
    LsSavedState state;
    if (foresee(tid) || !ls_state_save(tid, &state))
        return;
    LsGeneralRegisters r = state.general;
    state.frame.call = *call;
    state.frame.context.uc_mcontext.fault_address = LS_FINISHER_MARK;
    if ((r.regs[LS_FINISHER_REGISTER] ^ r.pc) == LS_FINISHER_MARK) {
        r.regs[LS_FINISHER_REGISTER] = 0;
    } else {
        /* A goroutine makes its own calls, and its stack has no room for the frame. */
        r.sp = ls_range_contains(libc, r.pc) ? ls_state_push(tid, &state) : 0;
        r.pc = finisher;
    }
    if (r.sp)
        ls_tracee_divert(tid, r);
}
