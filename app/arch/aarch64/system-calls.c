/* Before the stop for a signal or an interruption, this kernel has forgotten the thread's call. If that is to
 * be restarted, the thread is back at its start. Otherwise the result has replaced the first argument. */
#include "arch/aarch64/saved-state.h"

#include "preload/arch/finisher.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>

/* The kernel keeps a copy, which /proc shows while the thread seems to be in a call. */
static bool read_first_argument(pid_t tid, uint64_t *argument)
{
    char path[40], line[64] = "", *at;
    int number = ls_tracee_get_call_number(tid);
    snprintf(path, sizeof path, "/proc/%d/syscall", tid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    ls_tracee_set_call_number(tid, SYS_getpid);
    bool is_read = fgets(line, sizeof line, file) && strtol(line, &at, 10) == SYS_getpid;
    ls_tracee_set_call_number(tid, number);
    fclose(file);
    *argument = is_read ? strtoull(at, NULL, 16) : 0;
    return is_read;
}

/* A thread that has just returned from a handler looks as if the call that the signal interrupted had just
 * ended, but the kernel's copy is not of that call. The signal's frame then still lies below its stack
 * pointer. Returns the place of the pc in that, or 0. */
static uint64_t find_spent_frame(pid_t tid, const LsGeneralRegisters *r)
{
    static char stack[LS_LARGEST_PAGE];
    const char *wanted = (const char *)&r->regs[LS_CALL_NUMBER_REGISTER];
    size_t wanted_size = (const char *)&r->pstate - wanted;
    size_t size = getauxval(AT_MINSIGSTKSZ) < sizeof stack ? getauxval(AT_MINSIGSTKSZ) : sizeof stack;
    while (size > sizeof(LsSignalFrame) && !ls_tracee_read(tid, r->sp - size, stack, size))
        size =
            size - LS_SMALLEST_PAGE > sizeof(LsSignalFrame) ? size - LS_SMALLEST_PAGE : sizeof(LsSignalFrame);
    const char *found =
        ls_tracee_read(tid, r->sp - size, stack, size) ? memmem(stack, size, wanted, wanted_size) : NULL;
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
    return ls_tracee_read_instruction(tid, r.pc - LS_INSTRUCTION_SIZE) == LS_SVC &&
           read_first_argument(tid, &call->arguments[0]) &&
           (is_remembered || (call->arguments[0] != LS_HANDLER_MARK && !find_spent_frame(tid, &r)));
}

/* Such a call is taken up by restart_syscall, which knows how much time is left. */
static bool has_relative_timeout(const LsSystemCall *call)
{
    const uint64_t *argument = call->arguments;
    return call->number == SYS_nanosleep ||
           (call->number == SYS_clock_nanosleep && !(argument[1] & TIMER_ABSTIME)) ||
           (call->number == SYS_futex && (argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && argument[3]);
}

void ls_tracee_confirm_sleep(pid_t tid, const LsSleep *sleep)
{
    LsGeneralRegisters r;
    if (!ls_tracee_get_general(tid, &r) || r.sp != sleep->sp ||
        (int)r.regs[LS_CALL_NUMBER_REGISTER] != sleep->call.number)
        return;
    /* The kernel would do this after the stop, but not if the thread is borrowed in between. */
    if (r.pc + LS_INSTRUCTION_SIZE == sleep->pc && has_relative_timeout(&sleep->call)) {
        r.regs[LS_CALL_NUMBER_REGISTER] = SYS_restart_syscall;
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
    } else {
        return false;
    }
    return ls_tracee_set_general(tid, &r);
}

void ls_tracee_send_to_finisher(pid_t tid, uint64_t finisher, const LsSystemCall *call,
                                LsForeseeHandler foresee)
{
    LsSavedState state;
    if (foresee(tid) || !ls_state_save(tid, &state))
        return;
    LsGeneralRegisters r = ls_state_get_general(&state);
    state.frame.call = *call;
    if ((r.regs[LS_FINISHER_REGISTER] ^ r.pc) == LS_FINISHER_MARK) {
        r.regs[LS_FINISHER_REGISTER] = 0;
    } else {
        r.sp = ls_state_push(tid, &state);
        r.pc = finisher;
    }
    if (r.sp)
        ls_tracee_divert(tid, r);
}
